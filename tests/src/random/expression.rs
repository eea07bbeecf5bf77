//! Writes expressions. None has a side effect, and each is safe to cast or to use as an operand as it stands.

use super::function::Generator;
use super::model::{Area, Integer, Space, Type, Variable};

impl Generator {
    pub fn literal(&mut self, ty: Integer) -> String {
        let power = 1u64 << self.below(ty.bits);
        let bits = match self.below(8) {
            0 => power,
            1 => power - 1,
            2 => power.wrapping_neg(),
            3 => 0xff << (8 * self.below(ty.bits / 8)),
            4 | 5 => self.below(10) as u64,
            _ => self.bits(),
        };
        format!("({ty}){:#x}{}", bits & u64::MAX >> (64 - ty.bits), if ty.bits == 64 { "ul" } else { "u" })
    }

    pub fn index(&mut self, length: usize) -> String {
        match self.scope.counters.clone().get(self.below(3)) {
            Some((counter, bound)) if *bound <= length => counter.clone(),
            Some((counter, _)) => format!("({counter} + {}u) % {length}", self.below(3)),
            None if self.uses.dynamic_indices && self.one_in(3) => format!("(uint){} % {length}", self.input()),
            None => self.below(length).to_string(),
        }
    }

    /// A value that the compiler cannot know.
    fn input(&mut self) -> String {
        let ty = self.integer_type();
        match self.below(4) {
            0 => "id".into(),
            1 if self.scope.variables.iter().any(|variable| variable.name == "v0") => "v0".into(),
            2 => format!("((global const {ty} *)in)[{}]", self.below(32)),
            _ => format!("((global const {ty} *)in)[id % 8 + {}]", self.below(32)),
        }
    }

    /// An area that a pointer in `space` may point to.
    pub fn area(&mut self, space: Space) -> Area {
        let fits = |area: &&Area| space == Space::Generic || area.space == space;
        self.pick(&self.scope.areas.iter().filter(fits).cloned().collect::<Vec<_>>())
    }

    /// A variable or a part of one, but not an array.
    pub fn any_place(&mut self) -> (String, Type) {
        let Variable { mut name, mut ty } = self.pick(&self.scope.variables.clone());
        loop {
            (name, ty) = match ty {
                Type::Array(element, length) => (format!("{name}[{}]", self.index(length)), *element),
                Type::Struct(index) if !self.one_in(5) => {
                    let field = self.below(self.structs[index].len());
                    (format!("{name}.f{field}"), self.structs[index][field].clone())
                }
                _ => return (name, ty),
            };
        }
    }

    pub fn place_of(&mut self, wanted: &Type) -> Option<String> {
        let tries = if self.scope.variables.is_empty() { 0 } else { 6 };
        (0..tries).map(|_| self.any_place()).find(|(_, ty)| ty == wanted).map(|(name, _)| name)
    }

    pub fn integer_place(&mut self) -> (String, Integer) {
        if !self.scope.variables.is_empty() && !self.one_in(4) {
            match self.any_place() {
                (name, Type::Integer(ty)) => return (name, ty),
                (name, Type::Pointer(_, ty)) => return (format!("{name}[{}]", self.index(ty.window())), ty),
                (name, Type::Vector(vector)) => {
                    let lane = self.below(vector.lanes);
                    return (format!("LANE({name}, s{lane:x}, {lane})"), vector.lane);
                }
                _ => {}
            }
        }
        let (Area { pointer, space }, ty) = (self.area(Space::Generic), self.integer_type());
        let is_packed_field = matches!((ty.bits, ty.signed), (8, _) | (16, true) | (32 | 64, false));
        let place = match self.below(4) {
            0 if is_packed_field => format!("(({space}Packed *){pointer})[{}].f_{ty}", self.index(2)),
            1 => format!("(({space}{ty} *){pointer})[{}]", self.index(2 * ty.window())),
            _ => format!("{pointer}->{ty}s[{}]", self.index(2 * ty.window())),
        };
        (place, ty)
    }

    /// At depth 0 a struct is one that can be assigned to.
    pub fn value(&mut self, ty: &Type, depth: usize) -> String {
        match ty {
            Type::Integer(ty) => format!("({ty}){}", self.integer(depth)),
            Type::Float => format!("(float)(char){} * 0.25f", self.integer(depth)),
            Type::Vector(vector) => self.vector(*vector, depth.min(2)),
            Type::Pointer(space, target) => self.pointer(*space, *target, depth),
            Type::Struct(_) if depth > 0 && self.one_in(3) => {
                format!("({} ? {} : {})", self.condition(1), self.value(ty, 0), self.value(ty, 0))
            }
            _ => self.place_of(ty).unwrap_or_else(|| self.first_place_of(ty)),
        }
    }

    /// Only types that some place has are asked for.
    fn first_place_of(&self, wanted: &Type) -> String {
        let mut pending = self.scope.variables.clone();
        loop {
            let Variable { name, ty } = pending.pop().expect("a place of this type");
            match ty {
                _ if ty == *wanted => return name,
                Type::Array(element, _) => pending.push(Variable { name: name + "[0]", ty: *element }),
                Type::Struct(index) => pending.extend(
                    (0..)
                        .zip(&self.structs[index])
                        .map(|(nth, ty)| Variable { name: format!("{name}.f{nth}"), ty: ty.clone() }),
                ),
                _ => {}
            }
        }
    }

    fn pointer(&mut self, space: Space, target: Integer, depth: usize) -> String {
        let cast = format!("({space}{target} *)");
        match self.below(if depth == 0 { 2 } else { 5 }) {
            1 if let Some(place) = self.place_of(&Type::Pointer(space, target)) => place,
            2 | 3 => {
                let [first, second] = [(); 2].map(|()| self.pointer(space, target, depth - 1));
                format!("({} ? {first} : {second})", self.condition(1))
            }
            4 => format!("{cast}(uintptr_t){}", self.pointer(space, target, depth - 1)),
            _ => format!("({cast}{} + {})", self.area(space).pointer, self.index(target.window() + 1)),
        }
    }

    pub fn condition(&mut self, depth: usize) -> String {
        let comparison = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.below(10) {
            0..3 if depth > 0 => {
                format!("({} {} {})", self.condition(depth - 1), self.pick(&["&&", "||"]), self.condition(depth - 1))
            }
            3 if depth > 0 => format!("!{}", self.condition(depth - 1)),
            4 | 5 => format!("({} & {})", self.integer(depth), 1 << self.below(5)),
            6 if self.one_in(2) => {
                let (space, target) =
                    (self.pick(&[Space::Private, Space::Global, Space::Generic]), self.integer_type());
                format!("({} == {})", self.pointer(space, target, 0), self.pointer(space, target, 0))
            }
            7 if self.one_in(2) => format!("({} {comparison} {})", self.float(), self.float()),
            _ => format!("({} {comparison} {})", self.integer(depth), self.integer(depth.saturating_sub(1))),
        }
    }

    fn float(&mut self) -> String {
        self.place_of(&Type::Float).unwrap_or_else(|| format!("((float)(char){} * 0.25f)", self.integer(0)))
    }

    pub fn integer(&mut self, depth: usize) -> String {
        let ty = self.integer_type();
        if depth == 0 || self.one_in(6) {
            return self.leaf(ty);
        }
        let (wrapping, a) = (ty.wrapping(), self.integer(depth - 1));
        let b = if self.one_in(3) { self.literal(ty) } else { self.integer(depth - 1) };
        let count = self.shift_count(wrapping, &b);
        match self.below(16) {
            0..3 => format!("({ty})(({wrapping}){a} {} ({wrapping}){b})", self.pick(&["+", "-", "*"])),
            3 => format!("({ty})((char){a} {} (ushort){b})", self.pick(&["+", "-", "*"])),
            4 | 5 => format!("({a} {} {b})", self.pick(&["&", "|", "^"])),
            6 => format!("({ty})(({wrapping}){a} << {count})"),
            7 => format!("(({ty}){a} >> {count})"),
            8 => format!("{}_{}({a}, {b})", self.pick(&["divide", "remainder"]), Integer { bits: wrapping.bits, ..ty }),
            9 => format!("({} ? {a} : {b})", self.condition(depth - 1)),
            10 => format!("({ty}){}", self.condition(depth - 1)),
            11 => format!("({ty}){}({wrapping}){a}", self.pick(&["~", "-", ""])),
            12 => {
                let name = self.pick(&["min", "max", "rotate", "mul_hi", "hadd", "add_sat"]);
                format!("BUILTIN({name}, {ty}, ({ty}){a}, ({ty}){b})")
            }
            13 if self.one_in(2) => format!("BUILTIN({}, {ty}, ({ty}){a})", self.pick(&["clz", "popcount", "abs"])),
            13 => format!("(int)({} * {} {} {})", self.float(), self.float(), self.pick(&["+", "-"]), self.float()),
            _ => self.idiom(wrapping),
        }
    }

    fn shift_count(&mut self, ty: Integer, variable: &str) -> String {
        if self.one_in(3) { format!("({variable} & {})", ty.bits - 1) } else { self.below(ty.bits).to_string() }
    }

    /// Shapes that use one value twice, which optimisers look for and chance would seldom make.
    fn idiom(&mut self, ty: Integer) -> String {
        let (other, last) = (self.integer_type(), ty.bits - 1);
        let [x, y] = [(); 2].map(|()| format!("({ty}){}", self.leaf(ty)));
        let [up, down] =
            [(); 2].map(|()| if self.one_in(2) { 8 * self.below(ty.bits / 8) } else { self.below(ty.bits) });
        let [mask, other_mask] = [(); 2].map(|()| self.literal(ty));
        let join = self.pick(&["|", "|", "^", "+"]);
        match self.below(9) {
            0 => format!("(({x} << {up}) {join} ({x} >> {}))", (ty.bits - up) & last),
            1 => format!("(({x} << ({y} & {last})) {join} ({x} >> (-{y} & {last})))"),
            2 => format!("((({x} >> {down} & {mask}) << {up}) {join} (({x} >> {down} & {other_mask}) << {up}))"),
            3 => format!("((({ty})({other})({x} >> {up}) << {up}) {join} ({x} & {mask}))"),
            4 => format!("(({other})((({x} & {mask}) {join} ({y} << {up})) >> {down}))"),
            5 => format!(
                "(({other}){x} {} ({other}){y} ? ({other}){x} : ({other}){y})",
                self.pick(&["<", ">=", "==", "!="])
            ),
            6 => format!("(({x} {join} {y}) {} {y})", self.pick(&["-", "^", "&", "|"])),
            7 => format!("(({other}){x} {} {})", self.pick(&["/", "%"]), self.pick(&[1, 2, 3, 7, 8, 10, 64, 1000])),
            _ => format!("({x} << {up} {} {down})", self.pick(&["<<", ">>"])),
        }
    }

    fn leaf(&mut self, ty: Integer) -> String {
        match self.below(12) {
            0 | 1 => self.literal(ty),
            2 | 3 => self.input(),
            4 => format!("{}[{}]", self.name("table", 0), self.index(8)),
            5 if !self.scope.counters.is_empty() => self.pick(&self.scope.counters.clone()).0,
            _ => self.integer_place().0,
        }
    }
}
