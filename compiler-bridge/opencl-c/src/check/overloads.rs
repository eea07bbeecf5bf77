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
    /// Each with whether it changes a pointer's address space, which decides between equal fits.
    fits: SmallVec<[(Fit, bool); 8]>,
}

impl Viable<'_> {
    fn earns_warning(&self) -> bool {
        self.fits.iter().any(|&(fit, _)| fit >= Fit::DropsQualifiers)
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
            let space = |ty: Type| self.program.types.pointee(ty).map(|pointee| pointee.space);
            let fits = arguments.iter().zip(parameters).map(|(&argument, &ty)| {
                let fit = self.fit(argument, ty);
                (fit < Fit::IntegerAndPointer).then(|| (fit, space(self.ty(argument)) != space(ty)))
            });
            let Some(fits) = fits.collect() else { continue };
            let viable = Viable { index, parameters, fits };
            if viable.fits.iter().all(|&(fit, _)| fit == Fit::Exact) {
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
