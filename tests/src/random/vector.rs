//! Writes vector expressions.

use super::function::Generator;
use super::model::{Integer, Space, Type, Vector};

const AREA_BITS: usize = 256;

impl Generator {
    pub fn vector(&mut self, ty: Vector, depth: usize) -> String {
        if depth == 0 {
            return self.vector_leaf(ty);
        }
        let (a, other) = (self.vector(ty, depth - 1), self.integer_type());
        let signed = Vector { lane: Integer { signed: true, ..ty.lane }, ..ty };
        match self.below(8) {
            0 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.below(ty.lane.bits)),
            1 => format!("REINTERPRET({ty}, REINTERPRET({signed}, {a}) >> {})", self.below(ty.lane.bits)),
            2 => {
                let (comparison, b) = (self.pick(&["<", ">=", "=="]), self.vector(ty, 0));
                format!("CHOOSE({ty}, {a} {comparison} {b}, {}, {})", self.vector(ty, 0), self.vector(ty, 0))
            }
            3 => {
                let source = Vector { lane: other, ..ty };
                format!(
                    "CONVERT({ty}, REINTERPRET({source}, {}))",
                    self.vector(Vector { lane: other.unsigned(), ..ty }, depth - 1)
                )
            }
            4 if (2..=16).contains(&(ty.lanes * ty.lane.bits / other.bits)) => {
                let source = Vector { lane: other.unsigned(), lanes: ty.lanes * ty.lane.bits / other.bits };
                format!("REINTERPRET({ty}, {})", self.vector(source, depth - 1))
            }
            _ => format!("({a} {} {})", self.pick(&["+", "-", "*", "&", "|", "^"]), self.vector(ty, depth - 1)),
        }
    }

    fn vector_leaf(&mut self, ty: Vector) -> String {
        match (self.below(4), self.place_of(&Type::Vector(ty))) {
            (0, Some(place)) => {
                let lanes: Vec<usize> = (0..ty.lanes).map(|_| self.below(ty.lanes)).collect();
                let names: String = lanes.iter().map(|lane| format!("{lane:x}")).collect();
                let elements: Vec<String> = lanes.iter().map(|lane| format!("{place}[{lane}]")).collect();
                format!("SWIZZLE({place}, s{names}, {ty}, {})", elements.join(", "))
            }
            (1 | 2, Some(place)) => place,
            _ if ty.lanes == 2 || ty.lanes == 4 && self.one_in(3) => {
                let lanes: Vec<String> = (0..ty.lanes).map(|_| self.value(&Type::Integer(ty.lane), 0)).collect();
                format!("VECTOR({ty}, {})", lanes.join(", "))
            }
            _ => {
                let input =
                    |generator: &mut Self| format!("id % 2, (global const {} *)in + {}", ty.lane, generator.below(8));
                format!("LOAD({ty}, {}, {})", ty.lanes, self.vector_address(ty).unwrap_or_else(|| input(self)))
            }
        }
    }

    /// An offset and a pointer, which need not be aligned for the vector, if an area can hold one.
    fn vector_address(&mut self, ty: Vector) -> Option<String> {
        let spare = (AREA_BITS / ty.lane.bits).checked_sub(ty.lanes)?;
        let pointer = format!("{}->{}s", self.area(Space::Generic).pointer, ty.lane);
        Some(if self.one_in(2) {
            format!("{}, {pointer}", self.index(spare / ty.lanes + 1))
        } else {
            format!("0, {pointer} + {}", self.index(spare + 1))
        })
    }

    pub fn vector_store(&mut self) -> String {
        let ty = self.vector_type();
        match self.vector_address(ty) {
            Some(address) if !self.one_in(4) => {
                format!("STORE({ty}, {}, {}, {address});", ty.lanes, self.vector(ty, 2))
            }
            _ => {
                let value = self.vector(Vector { lane: Integer::UINT, lanes: 4 }, 2);
                format!("{}->vectors[{}] += {value};", self.area(Space::Generic).pointer, self.index(2))
            }
        }
    }
}
