//! Writes statements. Work-items may diverge in them.

use super::function::Generator;
use super::model::{Space, Type};

const MAX_LOOP_DEPTH: usize = 3;

impl Generator {
    /// Statements that no `goto` enters or leaves.
    pub fn region(&mut self, length: usize, depth: usize) {
        let first = self.scope.labels.end;
        self.scope.labels = first..first + if self.uses.gotos { self.below(4) } else { 0 };
        self.statements(length, depth);
        while self.place_label() {}
    }

    fn place_label(&mut self) -> bool {
        let is_left = self.scope.labels_placed < self.scope.labels.end;
        if is_left {
            self.line(&format!("label{}:;", self.scope.labels_placed));
            self.scope.labels_placed += 1;
        }
        is_left
    }

    fn statements(&mut self, most: usize, depth: usize) {
        for _ in 0..=self.below(most) {
            if self.one_in(4) {
                self.place_label();
            }
            if depth > 0 && self.one_in(2) {
                self.compound(depth - 1)
            } else {
                self.simple()
            }
            if self.one_in(3) {
                self.jump();
            }
        }
    }

    fn block(&mut self, head: &str, depth: usize, tail: &str) {
        self.line(head);
        self.statements(3, depth);
        self.line(tail);
    }

    fn compound(&mut self, depth: usize) {
        match self.below(7) {
            0..3 if self.scope.counters.len() < MAX_LOOP_DEPTH => self.counted_loop(depth),
            3 => self.switch(depth),
            _ => {
                let head = format!("if ({}) {{", self.condition(2));
                if self.one_in(2) {
                    self.block(&head, depth, "}");
                } else {
                    self.block(&head, depth, "} else {");
                    self.statements(2, depth);
                    self.line("}");
                }
            }
        }
    }

    /// Every form ends from any value of its counter that a `goto` into it may bring.
    fn counted_loop(&mut self, depth: usize) {
        let (counter, bound) = (format!("i{}", self.scope.counters.len()), 1 + self.below(4));
        let hint = self.pick(&["", "", "", "_Pragma(\"unroll\") ", "_Pragma(\"unroll 1\") "]);
        let start = self.scope.counters.last().map_or("0".into(), |(outer, _)| outer.clone());
        let (head, tail) = match self.below(7) {
            0 => (format!("for ({counter} = {bound}; {counter} > 0 && {counter}--;) {{"), "}".into()),
            1 => (
                format!("for ({counter} = 0; {counter} < (uint){} % {bound}; {counter}++) {{", self.integer(1)),
                "}".into(),
            ),
            2 => (
                format!("for ({counter} = 0; {counter} < {bound} && {}; {counter}++) {{", self.condition(1)),
                "}".into(),
            ),
            3 => (format!("{counter} = 0; do {{"), format!("}} while (++{counter} < {bound});")),
            4 => (format!("for ({counter} = {start}; {counter} < {bound}; {counter} += 2) {{"), "}".into()),
            _ => (format!("{hint}for ({counter} = 0; {counter} < {bound}; {counter}++) {{"), "}".into()),
        };
        self.scope.counters.push((counter, if self.scope.labels.is_empty() { bound } else { usize::MAX }));
        let was_in_loop = std::mem::replace(&mut self.scope.in_loop, true);
        self.block(&head, depth, &tail);
        self.scope.in_loop = was_in_loop;
        self.scope.counters.pop();
    }

    fn switch(&mut self, depth: usize) {
        let (ty, selector) = (self.integer_type(), self.integer(2));
        self.line(&format!("switch (({ty}){selector} % 6) {{"));
        let mut labels = vec!["case 0", "case 1", "case 2", "case 4", "case 5", "default"];
        for _ in 0..2 + self.below(3) {
            let label = labels.swap_remove(self.below(labels.len()));
            self.line(&format!("{label}:;"));
            self.statements(2, depth.saturating_sub(1));
            if !self.one_in(3) {
                self.line("break;");
            }
        }
        self.line("}");
    }

    fn jump(&mut self) {
        let (condition, labels) = (self.condition(1), self.scope.labels.clone());
        let statement = match self.below(6) {
            0 if self.scope.in_loop => format!("if ({condition}) break;"),
            1 if self.scope.in_loop => format!("if ({condition}) continue;"),
            2 if self.scope.result.is_some() => format!("if ({condition}) return v1;"),
            _ if labels.is_empty() => return,
            _ => format!("if ({condition} && fuel && fuel--) goto label{};", labels.start + self.below(labels.len())),
        };
        self.line(&statement);
    }

    fn simple(&mut self) {
        let statement = match self.below(16) {
            0 | 1 if !self.helpers.is_empty() && self.scope.counters.len() < 2 => {
                let helper = self.below(self.helpers.len());
                self.call(helper)
            }
            2 => self.copy(),
            3 => self.pointer_walk(),
            4 if self.uses.vectors => self.vector_store(),
            // Three bytes each, so that neighbours share words.
            5 if self.scope.result.is_none() => {
                format!("b[sizeof(Area) * ITEMS + 3 * id + {}] = {};", self.index(3), self.integer(2))
            }
            6 => format!("MIX({});", self.integer(3)),
            7..11 => {
                let (place, ty) = self.any_place();
                format!("{place} = {};", self.value(&ty, 3))
            }
            _ => self.integer_assignment(),
        };
        self.line(&statement);
    }

    fn integer_assignment(&mut self) -> String {
        let ((place, ty), value) = (self.integer_place(), self.integer(3));
        match self.below(8) {
            0 => format!("{place} {}= {value};", self.pick(&["^", "|", "&"])),
            1 => format!("{place} {}= ({}){value};", self.pick(&["+", "-", "*"]), ty.wrapping()),
            2 if !ty.signed || ty.bits < 32 => format!("{place}{};", self.pick(&["++", "--"])),
            _ => format!("{place} = {value};"),
        }
    }

    fn copy(&mut self) -> String {
        let [to, from] = [(); 2].map(|()| self.area(Space::Generic));
        if self.one_in(2) {
            return format!("*{} = *{};", to.pointer, from.pointer);
        }
        let [to, from] =
            [to, from].map(|area| format!("(({}Packed *){})[{}]", area.space, area.pointer, self.index(2)));
        format!("{to} = {from};")
    }

    fn pointer_walk(&mut self) -> String {
        let (area, ty) = (self.area(Space::Generic), self.integer_type().unsigned());
        let (start, length) = (format!("{}->{ty}s", area.pointer), 1 + self.below(4));
        let (test, step) = (self.pick(&["!=", "<"]), self.pick(&["MIX(*walk)", "*walk += hash"]));
        format!("for ({}{ty} *walk = {start}; walk {test} {start} + {length}; walk++) {step};", area.space)
    }

    /// Three places that call the latest helper. A work-item passes at most two, so that running them stays quick.
    pub fn deep_calls(&mut self) {
        let Some(latest) = self.helpers.len().checked_sub(1).filter(|_| self.uses.deep_calls) else { return };
        let ([first, second], [a, b, c]) = ([(); 2].map(|()| self.condition(1)), [(); 3].map(|()| self.call(latest)));
        self.line(&format!("if ({first}) {a} else {b}"));
        self.line(&format!("if ({second} && hash % 2) {c}"));
    }

    /// The result goes through a variable that no argument reaches, so the order of evaluation does not matter.
    fn call(&mut self, helper: usize) -> String {
        let passed = self.passed_struct();
        let [pointed, copied] = [(); 2].map(|()| self.value(&passed, 0));
        let areas = [Space::Private, Space::Local, Space::Global, Space::Generic].map(|space| self.area(space).pointer);
        let call =
            format!("{}(&{pointed}, {copied}, {}, {}, in)", self.name("h", helper), self.integer(1), areas.join(", "));
        match self.helpers[helper].clone() {
            Type::Integer(ty) => format!("{{ {ty} result = {call}; MIX(result); v0 = result; }}"),
            ty => format!(
                "{{ {} result = {call}; {} = result; }}",
                self.name("S", self.structs.len() - 1),
                self.value(&ty, 0)
            ),
        }
    }
}
