//! Chooses among overloads as clang does.

use smallvec::SmallVec;

use super::Checker;
use super::conversions::Fit;
use crate::tree::ExprId;
use crate::types::{Scalar, Type};

pub(super) enum Choice {
    Best(usize),
    /// Clang finds the call ambiguous, but the usual arithmetic conversions single one overload out.
    Likeliest(usize),
    Ambiguous,
    NoMatch,
}

struct Viable<'a> {
    index: usize,
    parameters: &'a [Type],
    fits: SmallVec<[Fit; 8]>,
}

impl Viable<'_> {
    fn earns_warning(&self) -> bool {
        self.fits.iter().any(|&fit| fit >= Fit::DropsQualifiers)
    }

    fn beats(&self, other: &Self) -> bool {
        if self.earns_warning() != other.earns_warning() {
            return other.earns_warning();
        }
        self.fits != other.fits && self.fits.iter().zip(&other.fits).all(|(own, other)| own <= other)
    }
}

impl Checker<'_> {
    pub(super) fn choose<'a>(&self, candidates: impl Iterator<Item = &'a [Type]>, arguments: &[ExprId]) -> Choice {
        let mut best: Vec<Viable> = Vec::new();
        for (index, parameters) in candidates.enumerate().filter(|(_, parameters)| parameters.len() == arguments.len())
        {
            let fits = arguments.iter().zip(parameters).map(|(&argument, &ty)| self.fit(argument, ty));
            let Some(fits) = fits.map(|fit| (fit < Fit::IntegerAndPointer).then_some(fit)).collect() else { continue };
            let viable = Viable { index, parameters, fits };
            if viable.fits.iter().all(|&fit| fit == Fit::Exact) {
                return Choice::Best(index);
            }
            if !best.iter().any(|other| other.beats(&viable)) {
                best.retain(|other| !viable.beats(other));
                best.push(viable);
            }
        }
        match &best[..] {
            [] => Choice::NoMatch,
            [only] => Choice::Best(only.index),
            _ => self.likeliest(&best, arguments).map_or(Choice::Ambiguous, Choice::Likeliest),
        }
    }

    /// `sqrt(2)` and `fmax(x, 0.0)` are legal on a device that has only `float`, and programs written for those must
    /// still build on one that has more.
    fn likeliest(&self, best: &[Viable], arguments: &[ExprId]) -> Option<usize> {
        let disputed: Vec<usize> = (0..arguments.len())
            .filter(|&position| best.iter().any(|viable| viable.parameters[position] != best[0].parameters[position]))
            .collect();
        let scalars: Option<Vec<Scalar>> =
            disputed.iter().map(|&position| self.ty(arguments[position]).as_scalar()).collect();
        let common = scalars?.into_iter().max()?.promoted();
        [common, Scalar::Float].into_iter().find_map(|wanted| {
            let takes =
                |viable: &&Viable| disputed.iter().all(|&position| viable.parameters[position] == wanted.into());
            Some(best.iter().find(takes)?.index)
        })
    }
}
