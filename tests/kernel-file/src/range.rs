//! The range of a launch.

/// The work-items of a launch. An empty `local` or `offset` is passed as null.
#[derive(Clone, Debug, Default)]
pub struct Range {
    pub global: Vec<usize>,
    pub local: Vec<usize>,
    pub offset: Vec<usize>,
}

impl Range {
    pub fn grouped<const N: usize>(global: [usize; N], local: [usize; N]) -> Self {
        Self { local: local.into(), ..global.into() }
    }
}

impl From<usize> for Range {
    fn from(global: usize) -> Self {
        [global].into()
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(global: [usize; N]) -> Self {
        Self { global: global.into(), ..Self::default() }
    }
}
