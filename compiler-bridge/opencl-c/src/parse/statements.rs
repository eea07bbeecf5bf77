//! Statements. Each becomes a run of labels, jumps and expressions.

use std::collections::BTreeMap;

use clvk_ir::{EntityRef, Unroll};
use rustc_hash::FxHashMap;

use super::keywords::{Keyword, Specifier};
use super::{Parsed, Parser};
use crate::check::{Attributes, Name, Parameter};
use crate::source::Span;
use crate::symbol::Symbol;
use crate::token::TokenKind;
use crate::tree::{ExprId, FunctionId, Label, Statement, Switch};
use crate::types::{Scalar, Type};
use crate::warnings::Group;

/// The function body that is being read.
#[derive(Default)]
pub(super) struct Body {
    pub code: Vec<Statement>,
    label_count: usize,
    named_labels: FxHashMap<Symbol, NamedLabel>,
    /// With the position of each.
    gotos: Vec<(Name, usize)>,
    break_to: Option<Label>,
    continue_to: Option<Label>,
    switch: Option<Cases>,
    /// The positions of the tokens of each statement expression, which no jump may enter.
    statement_expressions: Vec<std::ops::Range<usize>>,
    statement_expression: Option<usize>,
}

struct NamedLabel {
    label: Label,
    is_defined: bool,
    statement_expression: Option<usize>,
}

struct Cases {
    /// `None` for `__int128`.
    scalar: Option<Scalar>,
    /// What an `unsigned __int128` is xor-ed with, so that it sorts as a signed one.
    bias: i128,
    /// From each range's first value to its last.
    ranges: BTreeMap<i128, (i128, Label)>,
    default: Option<Label>,
}

fn jump_table(value: ExprId, scalar: Scalar, cases: Cases, default: Label) -> Statement {
    let mut switch = Switch { value, cases: Vec::new(), ranges: Vec::new(), default };
    for (first, (last, label)) in cases.ranges {
        match first == last {
            true => switch.cases.push((scalar.wrap(first), label)),
            false => switch.ranges.push((scalar.wrap(first), scalar.wrap(last), label)),
        }
    }
    Statement::Switch(Box::new(switch))
}

impl Body {
    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    fn named_label(&mut self, name: Symbol) -> &mut NamedLabel {
        let label = self.new_label();
        self.named_labels.entry(name).or_insert(NamedLabel { label, is_defined: false, statement_expression: None })
    }
}

impl Parser<'_, '_> {
    fn emit(&mut self, statement: Statement) {
        self.body.code.push(statement);
    }

    pub(super) fn function_body(&mut self, function: FunctionId, parameters: &[Parameter]) -> Parsed<()> {
        let parameters = self.check.begin_function(function, parameters);
        let result = self.block_items();
        let body = std::mem::take(&mut self.body);
        for &(name, position) in &body.gotos {
            let label = &body.named_labels[&name.symbol];
            let enters = |index: usize| !body.statement_expressions[index].contains(&position);
            if !label.is_defined {
                self.check.error(name.span, format!("use of undeclared label '{}'", self.check.text(name.symbol)));
            } else if label.statement_expression.is_some_and(enters) {
                self.check.error(name.span, "cannot jump into a statement expression");
            }
        }
        self.check.end_function(function, parameters, body.code);
        result
    }

    /// A compound statement, in the current scope.
    fn block_items(&mut self) -> Parsed<()> {
        self.obey_pragmas();
        self.expect(TokenKind::LeftBrace)?;
        let barred = self.check.barred;
        self.items(Self::statement);
        self.obey_pragmas();
        self.check.barred = barred;
        self.expect(TokenKind::RightBrace)
    }

    pub(super) fn statement_expression(&mut self) -> Parsed<ExprId> {
        let span = self.peek().span;
        if self.check.function.is_none() {
            return self.fail(span, "statement expression not allowed at file scope");
        }
        let index = self.body.statement_expressions.len();
        self.body.statement_expressions.push(self.position..self.position);
        let outer = (
            self.body.statement_expression.replace(index),
            self.body.switch.take(),
            std::mem::take(&mut self.body.code),
        );
        let result = self.scoped(Self::block_items);
        let mut code;
        (self.body.statement_expression, self.body.switch, code) = outer;
        std::mem::swap(&mut code, &mut self.body.code);
        self.body.statement_expressions[index].end = self.position;
        result?;
        // A block's last statement is not the statement expression's.
        let ends_with_semicolon = self.tokens[self.position - 2].kind == TokenKind::Semicolon;
        let value = match code.pop_if(|last| ends_with_semicolon && matches!(last, Statement::Evaluate(_))) {
            Some(Statement::Evaluate(value)) => value,
            _ => self.check.nothing(span),
        };
        Ok(self.check.after(code, value, self.span_from(span)))
    }

    /// A statement or, as in C23 and clang, a declaration.
    fn statement(&mut self) -> Parsed<()> {
        self.nested(|parser| {
            let mut is_labelled = false;
            while parser.label()? {
                is_labelled = true;
            }
            if is_labelled && parser.is_at(TokenKind::RightBrace) { Ok(()) } else { parser.unlabelled_statement() }
        })
    }

    fn substatement(&mut self) -> Parsed<()> {
        let has_attributes = self.keyword_at(0) == Some(Keyword::Specifier(Specifier::Attribute));
        if !has_attributes && self.is_type_at(0) && self.peek_at(1).kind != TokenKind::Colon {
            self.check.warning(
                Group::Pedantic,
                self.peek().span,
                "expected a statement; a declaration here needs braces",
            );
        }
        self.scoped(Self::statement)
    }

    fn unlabelled_statement(&mut self) -> Parsed<()> {
        let (start, pragma) = (self.position, self.obey_pragmas());
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        while self.eat_keyword(Keyword::Extension) {}
        let unroll = attributes.unroll.or(pragma).or_else(|| self.obey_pragmas());
        let (span, keyword) = (self.peek().span, self.keyword_at(0));
        if attributes.unroll.is_some() && !matches!(keyword, Some(Keyword::For | Keyword::While | Keyword::Do)) {
            self.check.error(span, "'opencl_unroll_hint' attribute only applies to 'for', 'while' and 'do' statements");
        }
        match keyword {
            Some(Keyword::If) => self.if_statement(),
            Some(Keyword::Switch) => self.switch_statement(),
            Some(Keyword::While | Keyword::For) => self.scoped(|parser| parser.loop_statement(unroll)),
            Some(Keyword::Do) => self.do_statement(unroll),
            Some(keyword @ (Keyword::Break | Keyword::Continue | Keyword::Goto | Keyword::Return)) => {
                self.jump_statement(keyword)
            }
            _ if self.is_at_assembly() => self.empty_assembly(),
            _ if self.is_at(TokenKind::LeftBrace) => self.scoped(Self::block_items),
            _ if self.is_at_declaration() => {
                self.position = start;
                self.declaration()
            }
            _ => self.expression_statement(),
        }
    }

    fn is_at_declaration(&mut self) -> bool {
        self.keyword_at(0) == Some(Keyword::StaticAssert) || self.is_type_at(0) || self.is_at_unknown_type()
    }

    fn expression_statement(&mut self) -> Parsed<()> {
        let statement = self.effect_until(TokenKind::Semicolon)?;
        self.body.code.extend(statement);
        Ok(())
    }

    /// An optional expression whose value is not used, and the token that ends it.
    fn effect_until(&mut self, end: TokenKind) -> Parsed<Option<Statement>> {
        let expr = (!self.is_at(end)).then(|| self.expression()).transpose()?;
        self.expect(end)?;
        Ok(expr.map(|expr| Statement::Evaluate(self.check.rvalue(expr))))
    }

    fn condition(&mut self) -> Parsed<ExprId> {
        self.expression().map(|expr| self.check.condition(expr))
    }

    /// Gives whether there was one.
    fn label(&mut self) -> Parsed<bool> {
        let span = self.peek().span;
        let label = if self.eat_keyword(Keyword::Case) {
            let first = self.constant_integer()?;
            let last = if self.eat(TokenKind::Ellipsis) { self.constant_integer()? } else { first };
            self.case_label(Some((first, last)), span)
        } else if self.eat_keyword(Keyword::Default) {
            self.case_label(None, span)
        } else if let Some(name) = self.name_at(0).filter(|_| self.peek_at(1).kind == TokenKind::Colon) {
            self.advance();
            let statement_expression = self.body.statement_expression;
            let named = self.body.named_label(name.symbol);
            let earlier =
                std::mem::replace(named, NamedLabel { label: named.label, is_defined: true, statement_expression });
            if earlier.is_defined {
                self.check.error(span, format!("redefinition of label '{}'", self.check.text(name.symbol)));
            }
            earlier.label
        } else {
            return Ok(false);
        };
        self.check.labels_seen += 1;
        self.emit(Statement::Label(label));
        self.expect(TokenKind::Colon).map(|()| true)
    }

    /// `None` is `default`.
    fn case_label(&mut self, range: Option<(i128, i128)>, span: Span) -> Label {
        let label = self.body.new_label();
        match (&mut self.body.switch, range) {
            (None, _) => self.check.error(span, "'case' or 'default' statement not in switch statement"),
            (Some(cases), None) => {
                if cases.default.replace(label).is_some() {
                    self.check.error(span, "multiple default labels in one switch");
                }
            }
            (Some(cases), Some(range)) => {
                let [first, last] = [range.0, range.1]
                    .map(|value| cases.scalar.map_or(value ^ cases.bias, |it| it.value(it.wrap(value))));
                if last < first {
                    self.check.warning(Group::Pedantic, span, "empty case range specified");
                } else if cases.ranges.range(..=last).next_back().is_some_and(|(_, &(end, _))| end >= first) {
                    self.check.error(span, format!("duplicate case value '{}'", first ^ cases.bias));
                } else {
                    cases.ranges.insert(first, (last, label));
                }
            }
        }
        label
    }

    /// Reads a chain of `else if` in a loop, so that its length does not count as nesting.
    fn if_statement(&mut self) -> Parsed<()> {
        let mut ends = Vec::new();
        while self.eat_keyword(Keyword::If) {
            let (condition, otherwise) = (self.parenthesised(Self::condition)?, self.body.new_label());
            self.emit(Statement::JumpUnless(condition, otherwise));
            self.substatement()?;
            if !self.eat_keyword(Keyword::Else) {
                ends.push(otherwise);
                break;
            }
            let end = self.body.new_label();
            ends.push(end);
            self.body.code.extend([Statement::Jump(end), Statement::Label(otherwise)]);
            if self.keyword_at(0) != Some(Keyword::If) {
                self.substatement()?;
                break;
            }
        }
        self.body.code.extend(ends.into_iter().rev().map(Statement::Label));
        Ok(())
    }

    fn switch_statement(&mut self) -> Parsed<()> {
        self.advance();
        let value = self.parenthesised(Self::expression)?;
        let value = self.check.rvalue(value);
        let value = self.check.promote(value);
        let ty = self.check.ty(value);
        if !ty.is_integer() && !ty.is_int128() && !ty.is_error() {
            let message = format!("statement requires expression of integer type ({} invalid)", self.check.quote(ty));
            self.check.error(self.check.span(value), message);
        }
        let scalar = (!ty.is_int128()).then(|| ty.as_scalar().filter(|it| it.is_integer()).unwrap_or(Scalar::Long));
        let bias = if ty.is_int128() && ty.kind != Type::INT128.kind { i128::MIN } else { 0 };
        let (end, position) = (self.body.new_label(), self.body.code.len());
        self.emit(Statement::Jump(end));
        let outer_cases = self.body.switch.replace(Cases { scalar, bias, ranges: BTreeMap::new(), default: None });
        let result = self.breakable_statement(end, self.body.continue_to);
        if let Some(cases) = std::mem::replace(&mut self.body.switch, outer_cases) {
            let default = cases.default.unwrap_or(end);
            match scalar {
                Some(scalar) => self.body.code[position] = jump_table(value, scalar, cases, default),
                None => self.test_wide_cases(position, value, cases, default),
            }
        }
        self.emit(Statement::Label(end));
        result
    }

    /// The IR has no integer of 128 bits, so a test for each case replaces the statement at `position`.
    fn test_wide_cases(&mut self, position: usize, value: ExprId, cases: Cases, default: Label) {
        let body = self.body.code.split_off(position + 1);
        let (evaluate, value) = self.check.remember(value);
        self.body.code[position] = evaluate;
        for (first, (last, label)) in cases.ranges {
            let [first, last] = [first, last].map(|key| (key ^ cases.bias) as u128);
            let is_outside = self.check.is_outside_case(value, first, last);
            self.emit(Statement::JumpUnless(is_outside, label));
        }
        self.emit(Statement::Jump(default));
        self.body.code.extend(body);
    }

    fn breakable_statement(&mut self, break_to: Label, continue_to: Option<Label>) -> Parsed<()> {
        let outer = (self.body.break_to.replace(break_to), std::mem::replace(&mut self.body.continue_to, continue_to));
        let result = self.substatement();
        (self.body.break_to, self.body.continue_to) = outer;
        result
    }

    /// `for` or `while`.
    fn loop_statement(&mut self, unroll: Option<Unroll>) -> Parsed<()> {
        let is_for = self.keyword_at(0) == Some(Keyword::For);
        self.advance();
        let (condition, step) = if is_for {
            self.expect(TokenKind::LeftParen)?;
            if self.is_at_declaration() { self.declaration() } else { self.expression_statement() }?;
            let condition = (!self.is_at(TokenKind::Semicolon)).then(|| self.condition()).transpose()?;
            self.expect(TokenKind::Semicolon)?;
            (condition, self.effect_until(TokenKind::RightParen)?)
        } else {
            (Some(self.parenthesised(Self::condition)?), None)
        };
        let [header, next, end] = [(); 3].map(|()| self.body.new_label());
        self.emit(Statement::LoopHeader(header, unroll));
        self.body.code.extend(condition.map(|condition| Statement::JumpUnless(condition, end)));
        self.breakable_statement(end, Some(next))?;
        self.emit(Statement::Label(next));
        self.body.code.extend(step.into_iter().chain([Statement::Jump(header), Statement::Label(end)]));
        Ok(())
    }

    fn do_statement(&mut self, unroll: Option<Unroll>) -> Parsed<()> {
        self.advance();
        let [header, next, end] = [(); 3].map(|()| self.body.new_label());
        self.emit(Statement::LoopHeader(header, unroll));
        self.breakable_statement(end, Some(next))?;
        if !self.eat_keyword(Keyword::While) {
            return self.fail(self.peek().span, "expected 'while' in do/while loop");
        }
        let test = Statement::JumpUnless(self.parenthesised(Self::condition)?, end);
        self.body.code.extend([Statement::Label(next), test, Statement::Jump(header), Statement::Label(end)]);
        self.expect(TokenKind::Semicolon)
    }

    fn jump_statement(&mut self, keyword: Keyword) -> Parsed<()> {
        let span = self.advance().span;
        let statement = match (keyword, self.body.break_to, self.body.continue_to) {
            (Keyword::Break, Some(label), _) | (Keyword::Continue, _, Some(label)) => Statement::Jump(label),
            (Keyword::Break, ..) => return self.fail(span, "'break' statement not in loop or switch statement"),
            (Keyword::Continue, ..) => return self.fail(span, "'continue' statement not in loop statement"),
            (Keyword::Goto, ..) => {
                let name = self.expect_name()?;
                self.body.gotos.push((name, self.position));
                Statement::Jump(self.body.named_label(name.symbol).label)
            }
            _ => {
                let value = (!self.is_at(TokenKind::Semicolon)).then(|| self.expression()).transpose()?;
                self.check.return_statement(value, span)
            }
        };
        self.emit(statement);
        self.expect(TokenKind::Semicolon)
    }
}
