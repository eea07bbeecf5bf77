//! The CTS's suites, and how each set runs them.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Set {
    /// Every suite, with its smallest inputs
    Reduced,
    /// Every suite, with the inputs of Khronos's quick run
    Quick,
    /// Every suite, with its full inputs; this takes days on a software driver
    Full,
}

/// How a test is divided among processes, so that a long one does not run alone at the end.
#[derive(Clone, Copy)]
pub enum Split {
    Whole,
    /// The `conversions` test, by destination and source type.
    ByTypePair,
    /// An image test, by format.
    ByFormat,
}

#[derive(Clone, Copy)]
pub struct Suite {
    pub name: &'static str,
    /// The program's name after `test_`.
    pub program: &'static str,
    /// Arguments before the test's name, for each `Set` in order; `None` leaves the suite out of that set.
    options: [Option<&'static str>; 3],
    /// Whether a set runs a test.
    pub includes: fn(Set, &str) -> bool,
    pub split: Split,
    /// A rough time for one process, which orders a run that has no earlier times.
    pub usual_seconds: f64,
}

impl Suite {
    pub fn options(&self, set: Set) -> Option<&'static str> {
        self.options[set as usize]
    }

    const fn sized(self, reduced: &'static str, quick: &'static str, full: &'static str) -> Self {
        Self { options: [Some(reduced), Some(quick), Some(full)], ..self }
    }

    const fn always(self, options: &'static str) -> Self {
        self.sized(options, options, options)
    }

    const fn program(self, program: &'static str) -> Self {
        Self { program, ..self }
    }
}

const fn suite(name: &'static str, usual_seconds: f64) -> Suite {
    Suite { name, program: name, options: [Some(""); 3], includes: |_, _| true, split: Split::Whole, usual_seconds }
}

const fn images(name: &'static str, usual_seconds: f64) -> Suite {
    Suite { split: Split::ByFormat, ..suite(name, usual_seconds) }
}

/// Tests of formats are named after an image type, such as "2Darray".
pub fn tests_formats(name: &str) -> bool {
    name.starts_with(['1', '2', '3'])
}

/// Another pass over an image suite's formats.
const fn formats_again(name: &'static str, program: &'static str, usual_seconds: f64) -> Suite {
    Suite { includes: |_, name| tests_formats(name), ..images(name, usual_seconds).program(program) }
}

/// One that the reduced set leaves out.
const fn images_again(name: &'static str, program: &'static str, options: &'static str) -> Suite {
    Suite { options: [None, Some(options), Some(options)], ..formats_again(name, program, 30.0) }
}

/// The tests on every pair of operands, each of which has a `quick_` twin.
fn is_exhaustive_integer_test(name: &str) -> bool {
    !name.starts_with("quick_") && ["_math", "_logic", "_shift", "_compare"].iter().any(|end| name.ends_with(end))
}

/// Tests that take minutes, in suites whose others take seconds.
pub const LONG_TESTS: [&str; 2] = ["imagedim_pow2", "imagedim_non_pow2"];

pub const SUITES: &[Suite] = &[
    suite("allocations", 10.0).sized("single 2%", "single 5", "single 5"),
    suite("allocations_total", 10.0).program("allocations").sized("multiple 2%", "multiple 5", "multiple 5"),
    suite("api", 0.2),
    suite("atomics", 2.0),
    suite("basic", 1.0),
    suite("buffers", 0.15),
    suite("c11_atomics", 12.0).sized("{} -internalIterations 100 -maxDeviceThreads 256", "", ""),
    suite("commonfns", 0.5),
    suite("compiler", 0.15),
    suite("computeinfo", 0.1),
    suite("contractions", 0.5),
    Suite { split: Split::ByTypePair, ..suite("conversions", 3.0).sized("-w -m -[1024]", "-w -m", "") },
    suite("device_execution", 0.1),
    suite("device_partition", 0.1),
    suite("device_timer", 10.0),
    suite("events", 0.8),
    suite("generic_address_space", 0.4),
    suite("geometrics", 10.0),
    suite("half", 20.0).sized("-w -m", "-w", ""),
    Suite {
        includes: |set, name| set == Set::Full || !is_exhaustive_integer_test(name),
        ..suite("integer_ops", 3.0).sized("-m", "", "")
    },
    suite("math_brute_force", 15.0).program("bruteforce").sized("-w -m -[1024]", "-w", ""),
    suite("mem_host_flags", 0.1),
    suite("multiple_device_context", 1.0).program("multiples"),
    suite("non_uniform_work_group", 10.0),
    suite("pipes", 0.1),
    suite("printf", 0.2),
    suite("profiling", 0.1),
    suite("relationals", 20.0),
    suite("select", 10.0),
    suite("spirv_new", 0.15),
    suite("subgroups", 40.0),
    suite("svm", 0.1),
    Suite { includes: |set, name| set == Set::Full || name.starts_with("quick_"), ..suite("thread_dimensions", 30.0) },
    suite("vectors", 20.0).sized("-w", "", ""),
    suite("workgroups", 3.0),
    images("cl_copy_images", 5.0),
    images_again("cl_copy_images_max", "cl_copy_images", "max_images"),
    images("cl_fill_images", 2.0),
    images_again("cl_fill_images_max", "cl_fill_images", "max_images"),
    images_again("cl_fill_images_pitch", "cl_fill_images", "use_pitches"),
    suite("cl_get_info", 2.0).sized("CL_HALF_FLOAT", "", ""),
    images("cl_read_write_images", 2.0),
    images_again("cl_read_write_images_max", "cl_read_write_images", "max_images"),
    images_again("cl_read_write_images_pitch", "cl_read_write_images", "use_pitches"),
    images("image_streams", 12.0).always("CL_FILTER_NEAREST"),
    formats_again("image_streams_linear", "image_streams", 12.0).always("read CL_FILTER_LINEAR"),
    images_again("image_streams_max", "image_streams", "max_images CL_FILTER_NEAREST"),
    images_again("image_streams_pitch", "image_streams", "use_pitches CL_FILTER_NEAREST"),
    images("kernel_image_methods", 3.0),
    images("samplerless_reads", 3.0),
    images_again("samplerless_reads_max", "samplerless_reads", "max_images"),
    images_again("samplerless_reads_pitch", "samplerless_reads", "use_pitches"),
    suite("cl_ext_buffer_device_address", 0.1),
    suite("cl_ext_cxx_for_opencl", 0.1),
    suite("cl_khr_command_buffer", 0.1),
    suite("cl_khr_external_memory_dma_buf", 0.5),
    suite("cl_khr_kernel_clock", 0.1),
    suite("cl_khr_mutable_dispatch", 0.1),
    suite("cl_khr_semaphore", 0.1),
];
