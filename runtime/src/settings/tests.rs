use super::*;

fn load(text: impl AsRef<[u8]>, variables: &[(&str, &str)]) -> Loaded {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let overrides: Vec<_> = variables.iter().map(|&(name, value)| Assignment::new(name.into(), name, value)).collect();
    Loaded::from_sources(&[file.path().into()], &overrides)
}

#[test]
fn files_read_alike_however_they_were_saved() {
    let clean = load("log = 3\ncache_dir = /a b#c\ncache = 0\ndevice_extensions_masked = x,y\n", &[]).settings;
    assert_eq!((clean.log.get(), clean.cache), (3, false));
    assert_eq!(clean.cache_dir, Some("/a b#c".into()));
    assert_eq!(clean.device_extensions_masked, ["x", "y"]);
    for text in [
        "\u{feff}log=3\r\ncache_dir=/a b#c\r\ncache=0\r\ndevice_extensions_masked=x,y",
        "# mine\rLOG\t= 3 # chatty\r\r  Cache_Dir = \"/a b#c\" \rCLVK_CACHE = Off\rdevice_extensions_masked = X , y,",
    ] {
        let loaded = load(text, &[]);
        assert_eq!((loaded.settings, loaded.problems), (clean.clone(), vec![]));
    }
}

#[test]
fn a_bad_value_is_named_and_changes_nothing() {
    let loaded = load("log = 2\nlog = 9\nnonsense\nclspv_path = /x\n", &[]);
    assert_eq!(loaded.settings.log.get(), 2);
    assert!(loaded.problems[0].ends_with(":2: log must be a whole number from 0 to 4, not `9`"));
    assert!(loaded.problems[1].ends_with(":3: expected `name = value`, found `nonsense`"));
    assert!(loaded.ignored[0].contains("clspv_path"));
}

#[test]
fn variables_beat_the_extra_file_which_beats_the_standard_ones() {
    let extra = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&extra, "log = 2\ncache_size_mb = 2").unwrap();
    let variables = [("CLVK_LOG", "3"), ("CLVK_CONFIG_FILE", extra.path().to_str().unwrap())];
    let settings = load("log = 1\ncache_size_mb = 1\nmax_compute_units = 1", &variables).settings;
    assert_eq!((settings.log.get(), settings.cache_size_mb, settings.max_compute_units), (3, 2, 1));
}

#[test]
fn versions_are_read_plain_or_packed() {
    for text in ["1.2", "0x00402000", "4202496"] {
        assert_eq!(load("", &[("CLVK_OPENCL_VERSION", text)]).settings.opencl_version, Some(OpenClVersion::new(1, 2)));
    }
}

#[test]
fn the_manual_explains_every_name_that_can_be_disabled() {
    for name in Disabled::names() {
        assert!(include_str!("../../../docs/configuration.md").contains(&format!("`{name}`")), "{name}");
        assert_ne!(load("", &[("CLVK_DISABLE", &name)]).settings.disable, Disabled::default());
    }
    assert!(load("disable = int8, unrol", &[]).problems[0].contains("must be a list of these: device_addresses, int8"));
}

#[test]
fn an_endless_file_is_refused() {
    assert!(load("", &[("CLVK_CONFIG_FILE", "/dev/zero")]).problems[0].contains("at most 1 MiB"));
}

#[test]
fn the_manual_has_the_same_table() {
    let row = |Description { name, default, help }: &Description| {
        let default = if default.is_empty() { "empty".into() } else { format!("`{default}`") };
        format!("| `{name}` | {default} | {help} |\n")
    };
    let table = format!("|---|---|---|\n{}\n", TABLE.iter().map(row).collect::<String>());
    assert!(include_str!("../../../docs/configuration.md").contains(&table), "it should be:\n{table}");
}

#[test]
fn every_line_is_applied_or_named_whatever_it_holds() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut pieces = vec!["=", "=", " ", "\"", "'", "#", "0x", "1", "~/", "file:", ",", "é", "99999999999", "-"];
    pieces.extend(TABLE.iter().map(|setting| setting.name));
    for _ in 0..20_000 {
        let line: String = (0..random.u8(..7)).map(|_| *random.choice(&pieces).unwrap()).collect();
        let mut loaded = Loaded::default();
        loaded.read_lines(Path::new("clvk.conf"), &line);
        let is_blank = line.trim().is_empty() || line.trim().starts_with('#');
        assert_eq!(
            loaded.applied.len() + loaded.problems.len() + loaded.ignored.len(),
            usize::from(!is_blank),
            "{line}"
        );
        assert!(loaded.applied.len() == 1 || loaded.settings == Settings::default(), "{line}");
    }
}
