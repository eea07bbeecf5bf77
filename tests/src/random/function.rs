//! Writes a case's types, helper functions and kernel.

use super::model::{Area, Integer, Scope, Space, Type, Variable, Vector};

pub struct Generator {
    random: fastrand::Rng,
    seed: u64,
    text: String,
    indent: usize,
    /// The fields of each struct. Helpers take the last.
    pub structs: Vec<Vec<Type>>,
    /// The result of each helper written so far.
    pub helpers: Vec<Type>,
    pub scope: Scope,
    /// Each case leaves some features out: a fault that needs few is then not hidden by the rest.
    pub uses: Features,
}

#[derive(Clone, Copy)]
pub struct Features {
    pub gotos: bool,
    pub vectors: bool,
    pub longs: bool,
    /// Without them, private memory can become values.
    pub dynamic_indices: bool,
    /// Every function calls the one before it from several places, so that inlining them all would be too much.
    pub deep_calls: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let uses = Features {
            gotos: random.bool(),
            vectors: random.bool(),
            longs: random.bool(),
            dynamic_indices: random.bool(),
            deep_calls: seed % 4 == 3,
        };
        Self {
            random,
            seed,
            text: String::new(),
            indent: 0,
            structs: vec![],
            helpers: vec![],
            scope: Scope::default(),
            uses,
        }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.u32(..bound as u32) as usize
    }

    pub fn bits(&mut self) -> u64 {
        self.random.u64(..)
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn line(&mut self, text: &str) {
        self.indent -= usize::from(text.starts_with('}'));
        self.text += &format!("{}{text}\n", "    ".repeat(self.indent));
        self.indent += usize::from(text.ends_with('{'));
    }

    /// Cases share a program, so what they declare carries the seed.
    pub fn name(&self, prefix: &str, index: usize) -> String {
        format!("{prefix}{}_{index}", self.seed)
    }

    pub fn program(mut self) -> String {
        let entries: Vec<String> = (0..8).map(|_| self.literal(Integer::UINT)).collect();
        self.line(&format!("constant uint {}[8] = {{{}}};", self.name("table", 0), entries.join(", ")));
        for _ in 0..=self.below(2) {
            self.struct_type();
        }
        for _ in 0..if self.uses.deep_calls { 4 + self.below(2) } else { self.below(3) } {
            self.helper();
        }
        self.kernel();
        self.text
    }

    pub fn integer_type(&mut self) -> Integer {
        let widths = [8, 16, 32, 32, 64, 64];
        Integer { bits: self.pick(&widths[..if self.uses.longs { 6 } else { 4 }]), signed: self.one_in(2) }
    }

    pub fn vector_type(&mut self) -> Vector {
        Vector { lane: self.integer_type().unsigned(), lanes: self.pick(&[2, 2, 4, 4, 4, 8, 16]) }
    }

    fn any_type(&mut self) -> Type {
        match self.below(10) {
            0 => Type::Float,
            1 | 2 if self.uses.vectors => Type::Vector(self.vector_type()),
            3 => {
                let space = self.pick(&[Space::Private, Space::Local, Space::Global, Space::Generic]);
                Type::Pointer(space, self.integer_type())
            }
            4 => Type::Array(Box::new(Type::Integer(self.integer_type())), self.pick(&[2, 3, 4, 5, 8])),
            5 if !self.structs.is_empty() => {
                let element = Type::Struct(self.below(self.structs.len()));
                if self.one_in(4) { Type::Array(Box::new(element), 2) } else { element }
            }
            _ => Type::Integer(self.integer_type()),
        }
    }

    fn declaration(&self, name: &str, ty: &Type) -> String {
        match ty {
            Type::Integer(integer) => format!("{integer} {name}"),
            Type::Float => format!("float {name}"),
            Type::Vector(vector) => format!("{vector} {name}"),
            Type::Pointer(space, target) => format!("{space}{target} *{name}"),
            Type::Array(element, length) => self.declaration(&format!("{name}[{length}]"), element),
            Type::Struct(index) => format!("{} {name}", self.name("S", *index)),
        }
    }

    fn struct_type(&mut self) {
        let fields: Vec<Type> = (0..=self.below(4)).map(|_| self.any_type()).collect();
        let text: String =
            (0..).zip(&fields).map(|(nth, ty)| self.declaration(&format!("f{nth}"), ty) + "; ").collect();
        self.line(&format!("typedef struct {{ {text}}} {};", self.name("S", self.structs.len())));
        self.structs.push(fields);
    }

    pub fn passed_struct(&self) -> Type {
        Type::Struct(self.structs.len() - 1)
    }

    fn initialiser(&mut self, ty: &Type) -> String {
        let parts = match ty {
            Type::Array(element, length) => {
                let given = if matches!(**element, Type::Integer(_)) { 1 + self.below(*length) } else { *length };
                vec![(**element).clone(); given]
            }
            Type::Struct(index) => self.structs[*index].clone(),
            _ => return self.value(ty, 1),
        };
        format!("{{{}}}", parts.iter().map(|part| self.initialiser(part)).collect::<Vec<_>>().join(", "))
    }

    /// Everything is declared first, so that a `goto` skips no initialiser.
    fn declarations(&mut self, count: usize, first: Type) {
        self.line("uint hash = 1, fuel = 6, i0 = 0, i1 = 0; // kept");
        self.line("int i2 = 0; // kept");
        let mut types = vec![Type::Integer(self.integer_type()), first];
        types.extend((0..count).map(|_| self.any_type()));
        for (nth, ty) in types.into_iter().enumerate() {
            let (name, value) = (format!("v{nth}"), self.initialiser(&ty));
            self.line(&format!("{} = {value};", self.declaration(&name, &ty)));
            self.scope.variables.push(Variable { name, ty });
        }
    }

    fn add_areas(&mut self, areas: &[(&str, Space)]) {
        self.scope.areas.extend(areas.iter().map(|&(pointer, space)| Area { pointer: pointer.into(), space }));
    }

    fn mix_results(&mut self) {
        for Variable { name, ty } in self.scope.variables.clone() {
            self.mix(&name, &ty);
        }
    }

    /// Some values are left out, to make dead code.
    fn mix(&mut self, name: &str, ty: &Type) {
        match ty {
            _ if self.one_in(8) => {}
            Type::Integer(Integer { bits: 64, .. }) if !self.one_in(3) => self.line(&format!("MIX_LONG({name});")),
            Type::Integer(_) => self.line(&format!("MIX({name});")),
            Type::Float => self.line(&format!("MIX((int)({name} * 4));")),
            Type::Pointer(..) => self.line(&format!("MIX(*{name});")),
            Type::Vector(Vector { lane, lanes }) => {
                (0..*lanes).for_each(|nth| self.mix(&format!("LANE({name}, s{nth:x}, {nth})"), &Type::Integer(*lane)));
            }
            Type::Array(element, length) => (0..*length).for_each(|nth| self.mix(&format!("{name}[{nth}]"), element)),
            Type::Struct(index) => {
                for (nth, field) in self.structs[*index].clone().iter().enumerate() {
                    self.mix(&format!("{name}.f{nth}"), field);
                }
            }
        }
    }

    /// A helper owns no `Area`, so no pointer outlives what it points to.
    fn helper(&mut self) {
        let passed = self.passed_struct();
        let result = if self.one_in(3) { passed.clone() } else { Type::Integer(self.integer_type()) };
        let (pointer, copy) = (self.declaration("*s", &passed), self.declaration("copy", &passed));
        let head = self.declaration(&self.name("h", self.helpers.len()), &result);
        let areas = "private Area *p, local Area *l, global Area *g, Area *any";
        self.line(&format!("static {head}({pointer}, {copy}, uint id, {areas}, global const uchar *in) {{"));
        let variables = ["(*s)", "copy"].map(|name| Variable { name: name.into(), ty: passed.clone() });
        self.scope = Scope { variables: variables.into(), result: Some(result.clone()), ..Scope::default() };
        self.add_areas(&[("p", Space::Private), ("l", Space::Local), ("g", Space::Global), ("any", Space::Generic)]);
        let count = self.below(3);
        self.declarations(count, result.clone());
        // Drivers take seconds over a deep case even so.
        if self.uses.deep_calls {
            self.region(2, 1)
        } else {
            self.region(4, 2)
        }
        self.deep_calls();
        self.mix_results();
        self.line("g->uints[7] ^= hash;");
        self.line("return v1;");
        self.line("}");
        self.helpers.push(result);
    }

    fn kernel(&mut self) {
        self.line(&format!("kernel void k{}(global uchar *a, global uchar *b, global const uchar *in) {{", self.seed));
        self.line("GROUP_VARIABLE Area shared[ITEMS]; // kept");
        self.line("uint id = get_global_id(0); // kept");
        self.line("global Area *g0 = (global Area *)a + get_global_id(0), *g1 = (global Area *)b + id; // kept");
        self.line("local Area *l = &shared[get_local_id(0)]; // kept");
        self.line("Area p0 = *g0, p1 = {{1, 2, 3}}; // kept");
        self.line("*l = *g1; // kept");
        self.scope = Scope::default();
        self.add_areas(&[("(&p0)", Space::Private), ("(&p1)", Space::Private), ("l", Space::Local)]);
        self.add_areas(&[("g0", Space::Global), ("g1", Space::Global)]);
        let count = 2 + self.below(5);
        self.declarations(count, self.passed_struct());
        for _ in 0..=self.below(3) {
            self.uniform_statement(2);
        }
        self.mix_results();
        for area in ["p0.", "p1.", "l->"] {
            self.line(&format!("for (i0 = 0; i0 < 8; i0++) MIX({area}uints[i0]);"));
        }
        self.line("((global uint *)(a + sizeof(Area) * ITEMS))[id] = hash; // kept");
        self.line("}");
    }

    /// All work-items take the same path through these, so they may hold barriers.
    fn uniform_statement(&mut self, depth: usize) {
        let (input, counter) = (self.below(64), format!("round{depth}"));
        let head = match self.below(if depth == 0 { 1 } else { 6 }) {
            1 => format!("for (int {counter} = 0; {counter} < 2; {counter}++) {{"),
            2 => format!("for (int {counter} = in[{input}] % 3; {counter} >= 0; {counter}--) {{"),
            3 => format!("if (in[{input}] & 1) {{"),
            _ => {
                if self.uses.deep_calls {
                    self.region(2, 2)
                } else {
                    self.region(5, 3)
                }
                self.deep_calls();
                return self.exchange();
            }
        };
        self.line(&head);
        self.uniform_statement(depth - 1);
        self.line("}");
    }

    /// Reads a neighbour's memory, between barriers.
    fn exchange(&mut self) {
        let (ty, distance) = (self.integer_type(), 1 + self.below(7));
        let (areas, flags) = match self.below(4) {
            0 => ("((global Area *)b)", "CLK_GLOBAL_MEM_FENCE"),
            1 => return,
            _ => ("shared", "CLK_LOCAL_MEM_FENCE"),
        };
        let read = format!("{areas}[(id + {distance}) % ITEMS].{ty}s[{}]", self.below(2 * ty.window()));
        self.line(&format!("barrier({flags}); v0 = {read}; barrier({flags}); MIX(v0);"));
    }
}
