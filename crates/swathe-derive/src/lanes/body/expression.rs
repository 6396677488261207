//! Expressions that do not branch.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{BinOp, Expr, Macro, Member, Pat, Path, Result, Token, UnOp, parse_quote};

use super::{Body, EACH_LANE, Mode, Operand, located, name, refuse};
use crate::data::field_name;

/// The name of an operator's method, and whether it assigns.
fn operator(op: &BinOp) -> Option<(&'static str, bool)> {
    let text = op.to_token_stream().to_string();
    let names = [
        ("+", "add"),
        ("-", "sub"),
        ("*", "mul"),
        ("/", "div"),
        ("%", "rem"),
        ("&", "bitand"),
        ("|", "bitor"),
        ("^", "bitxor"),
        ("<<", "shl"),
        (">>", "shr"),
    ];
    names.into_iter().find_map(|(symbol, name)| match text.strip_prefix(symbol)? {
        "" => Some((name, false)),
        "=" => Some((name, true)),
        _ => None,
    })
}

pub fn peel(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => peel(&inner.expr),
        Expr::Group(inner) => peel(&inner.expr),
        _ => expression,
    }
}

pub fn last_name(path: &Path) -> String {
    path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
}

impl Body {
    /// Whether it is the same for every entity, whatever the variables are.
    fn is_constant(&self, expression: &Expr) -> bool {
        match peel(expression) {
            Expr::Lit(_) | Expr::Const(_) => true,
            path @ Expr::Path(_) => self.variable(path).is_none(),
            Expr::Unary(unary) => self.is_constant(&unary.expr),
            Expr::Cast(cast) => self.is_constant(&cast.expr),
            Expr::Binary(binary) => {
                self.is_constant(&binary.left) && self.is_constant(&binary.right)
            }
            Expr::Tuple(tuple) => tuple.elems.is_empty(),
            Expr::Macro(call) => call.mac.path.is_ident("cfg"),
            Expr::Call(call) => {
                let known = |path: &syn::ExprPath| {
                    ["default", "size_of", "align_of", "empty_sum"]
                        .contains(&&*last_name(&path.path))
                };
                call.args.is_empty() && matches!(&*call.func, Expr::Path(path) if known(path))
            }
            _ => false,
        }
    }

    /// Without `used`, a branch need not work out its value.
    pub(super) fn expression(&mut self, expression: &Expr, used: bool) -> Result<Operand> {
        if self.is_constant(expression) {
            return Ok(Operand::Constant(expression.to_token_stream()));
        }
        let span = match expression {
            Expr::MethodCall(call) => call.method.span(),
            Expr::Field(field) => field.member.span(),
            Expr::Binary(binary) => binary.op.span(),
            _ => expression.span(),
        };
        let outer = std::mem::replace(&mut self.span, span);
        let result = match self.dispatch(expression, used)? {
            Operand::Place(place, mode, uniform) => {
                Operand::Place(located(span, place), mode, uniform)
            }
            other => other,
        };
        self.span = outer;
        Ok(result)
    }

    fn dispatch(&mut self, expression: &Expr, used: bool) -> Result<Operand> {
        Ok(match expression {
            Expr::Paren(_) | Expr::Group(_) => self.expression(peel(expression), used)?,
            Expr::Path(_) => {
                self.variable(expression).map_or(Operand::Never, |found| found.operand.clone())
            }
            Expr::Field(field) => {
                let whole = self.evaluate(&field.base)?;
                self.field(whole, "", &field.member, Mode::Value)?
            }
            Expr::Index(index) => {
                if matches!(peel(&index.index), Expr::Range(_)) {
                    return refuse(
                        &index.index,
                        "keep a part of a slice",
                        "take the part in the `for` that loops over it",
                    );
                }
                let (items, at) = (self.place_of(&index.expr)?, self.evaluate(&index.index)?);
                self.index(items, at, Mode::Value)?
            }
            Expr::Reference(reference) => {
                let mode = if reference.mutability.is_some() { Mode::Mut } else { Mode::Shared };
                match self.evaluate(&reference.expr)? {
                    Operand::Place(place, Mode::OptionMut, _) if mode == Mode::Mut => {
                        Operand::place(place, Mode::OptionMut)
                    }
                    tuple @ Operand::Tuple(_) if tuple.holds_reference() => tuple,
                    other => Operand::place(self.place(other)?, mode),
                }
            }
            Expr::Unary(unary) => {
                let operand = self.evaluate(&unary.expr)?;
                match (unary.op, operand) {
                    (UnOp::Deref(_), Operand::Place(place, _, uniform)) => {
                        Operand::Place(place, Mode::Value, uniform)
                    }
                    (UnOp::Deref(_), other) => other,
                    (UnOp::Not(_), operand) => self.method("not", vec![operand], None)?,
                    (_, operand) => self.method("neg", vec![operand], None)?,
                }
            }
            Expr::Binary(binary) => self.binary(binary)?,
            Expr::Assign(assign) => {
                let value = self.kept(&assign.right)?;
                self.assign(&assign.left, value)?;
                Operand::unit()
            }
            Expr::Cast(cast) => {
                let (operand, ty) = (self.evaluate(&cast.expr)?, &cast.ty);
                let (uniform, value) = (operand.is_uniform(), self.read(operand)?);
                self.cost += 2;
                Operand::Value(self.define(quote!(__g.cast::<_, #ty>(#value))), uniform)
            }
            Expr::Tuple(tuple) => Operand::Tuple(
                tuple.elems.iter().map(|part| self.kept(part)).collect::<Result<_>>()?,
            ),
            Expr::Array(array) => {
                let items = array
                    .elems
                    .iter()
                    .map(|item| self.value_of(item))
                    .collect::<Result<Vec<_>>>()?;
                self.compute(0, quote!(__g.array([#(#items),*])))
            }
            Expr::Repeat(repeat) => {
                let (item, len) = (self.value_of(&repeat.expr)?, &repeat.len);
                self.compute(0, quote!(__g.repeat(#item, [(); #len])))
            }
            Expr::Struct(literal) => {
                let fields = literal
                    .fields
                    .iter()
                    .map(|field| Ok((field.member.clone(), self.kept(&field.expr)?)));
                let fields = fields.collect::<Result<_>>()?;
                let base = literal.rest.as_ref().map(|base| self.read_of(base)).transpose()?;
                self.construct(&literal.path, fields, base)?
            }
            Expr::Closure(closure) => {
                Operand::Closure((closure.clone(), self.scope.clone()).into())
            }
            Expr::Call(call) => self.call(call, used)?,
            Expr::MethodCall(call) => self.method_call(call, used)?,
            Expr::Macro(call) => self.macro_call(&call.mac)?,
            Expr::Try(attempt) => {
                let whole = self.evaluate(&attempt.expr)?;
                self.attempt(whole)?
            }
            Expr::Range(_) => {
                return refuse(
                    expression,
                    "keep a range",
                    "write it in the `for`, the pattern or the `contains` that uses it",
                );
            }
            _ => self.control(expression, used)?,
        })
    }

    pub(super) fn value_of(&mut self, expression: &Expr) -> Result<TokenStream> {
        let operand = self.evaluate(expression)?;
        self.value(operand)
    }

    pub(super) fn field(
        &mut self,
        whole: Operand,
        variant: &str,
        member: &Member,
        mode: Mode,
    ) -> Result<Operand> {
        if let (Operand::Tuple(parts), Member::Unnamed(index)) = (&whole, member)
            && let Some(part) = parts.get(index.index as usize)
        {
            return Ok(part.clone());
        }
        let (whole, variant, member) =
            (self.place(whole)?, name(variant), name(field_name(member)));
        Ok(Operand::place(quote!(#whole.field(#variant, #member)), mode))
    }

    pub(super) fn index(&mut self, items: TokenStream, at: Operand, mode: Mode) -> Result<Operand> {
        let (method, cost) =
            if at.is_uniform() { (quote!(index_uniform), 2) } else { (quote!(index), 20) };
        let at = self.read(at)?;
        self.cost += cost;
        Ok(Operand::place(self.define(quote!(#items.#method(__g, #at))).into_token_stream(), mode))
    }

    /// A struct or a variant. A closure that is never called gives its type.
    pub(super) fn construct(
        &mut self,
        path: &Path,
        fields: Vec<(Member, Operand)>,
        base: Option<TokenStream>,
    ) -> Result<Operand> {
        let (members, variant) = (fields.iter().map(|field| &field.0), last_name(path));
        let (rest, selected) = (base.is_some().then(|| quote!(..loop {})), name(&variant));
        let whole = self.define(quote!(__g.zero_like(|| #path { #(#members: loop {},)* #rest }).into_variant(#selected)));
        if let Some(base) = base {
            self.emit(quote!(#whole.at().init(#base);));
        }
        for (member, value) in fields {
            let (field, value) = (
                self.field(Operand::value(whole.clone()), &variant, &member, Mode::Value)?,
                self.value(value)?,
            );
            let field = self.place(field)?;
            self.emit(quote!(#field.init(#value);));
        }
        Ok(Operand::value(whole))
    }

    /// The place on the left of an assignment.
    fn target(&mut self, left: &Expr) -> Result<TokenStream> {
        match self.evaluate(left)? {
            Operand::Place(place, Mode::Value, _) => Ok(place),
            _ => refuse(
                left,
                "point a reference somewhere else",
                "keep an index, or a copy of the value",
            ),
        }
    }

    fn assign(&mut self, left: &Expr, value: Operand) -> Result<()> {
        match peel(left) {
            Expr::Infer(_) => {}
            Expr::Tuple(tuple) => {
                let whole = self.pin(value)?;
                for (index, left) in tuple.elems.iter().enumerate() {
                    let part = self.field(whole.clone(), "", &index.into(), Mode::Value)?;
                    self.assign(left, part)?;
                }
            }
            Expr::Struct(_) | Expr::Array(_) | Expr::Call(_) => {
                return refuse(
                    left,
                    "take a value apart in an assignment",
                    "take it apart with `let`, and then assign",
                );
            }
            _ => {
                let (value, place) = (self.value(value)?, self.target(left)?);
                self.cost += 2;
                self.emit(quote!(__g.store(#place, #value);));
            }
        }
        Ok(())
    }

    fn binary(&mut self, binary: &syn::ExprBinary) -> Result<Operand> {
        let syn::ExprBinary { left, op, right, .. } = binary;
        if matches!(op, BinOp::And(_) | BinOp::Or(_)) {
            return self.truth(&Expr::Binary(binary.clone()));
        }
        let apply = |method: &str, left, right| match method {
            "shl" => quote!(__g.shift(true, #left, #right)),
            "shr" => quote!(__g.shift(false, #left, #right)),
            _ => {
                let method = name(method);
                quote!(__g.binary(#method, #left, #right))
            }
        };
        self.cost += if matches!(operator(op), Some(("div" | "rem", _))) { 8 } else { 1 };
        if let Some((method, true)) = operator(op) {
            let (right, left) = (self.read_of(right)?, self.target(left)?);
            if method.starts_with("sh") {
                let shifted = apply(method, quote!(#left.load()), right);
                self.emit(quote!(__g.store(#left, #shifted);));
            } else {
                let method = name(method);
                self.emit(quote!(__g.assign(#method, #left, #right);));
            }
            return Ok(Operand::unit());
        }
        let left = self.evaluate(left)?;
        let (mut uniform, left) = (left.is_uniform(), self.read(left)?);
        let right = self.evaluate(right)?;
        uniform &= right.is_uniform();
        let right = self.read(right)?;
        let result = match (op, operator(op)) {
            (_, Some((method, _))) => apply(method, left, right),
            (BinOp::Eq(_), _) => quote!(__g.boolean(__g.equal(#left, #right))),
            (BinOp::Ne(_), _) => quote!(__g.boolean(__g.equal(#left, #right).not())),
            (BinOp::Lt(_), _) => quote!(__g.boolean(__g.less(#left, #right))),
            (BinOp::Gt(_), _) => quote!(__g.boolean(__g.less(#right, #left))),
            (BinOp::Le(_), _) => quote!(__g.boolean(__g.at_most(#left, #right))),
            _ => quote!(__g.boolean(__g.at_most(#right, #left))),
        };
        // A division leaves the lanes that are off with any value.
        Ok(Operand::Value(
            self.define(result),
            uniform && matches!(operator(op), Some(("add" | "sub" | "mul", _))),
        ))
    }

    pub(super) fn macro_call(&mut self, call: &Macro) -> Result<Operand> {
        let arguments = || {
            call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
                .map(Vec::from_iter)
        };
        let tokens = &call.tokens;
        let rewritten: Expr = match &*last_name(&call.path) {
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let reason =
                    format!("it has come to `{}!({})`", last_name(&call.path), call.tokens);
                self.emit(quote!(__g.fail(__g.live(), #reason);));
                return Ok(Operand::Never);
            }
            "__assertion" => {
                let reason = format!("this assertion fails: `{}`", call.tokens);
                self.emit(quote!(__g.fail(__g.live(), #reason);));
                return Ok(Operand::Never);
            }
            // A build that has them runs the plain body.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => return Ok(Operand::unit()),
            name @ ("assert" | "assert_eq" | "assert_ne") => match (name, &arguments()?[..]) {
                ("assert", [holds, ..]) => {
                    parse_quote!(if !(#holds) { __assertion!(#tokens) })
                }
                ("assert_eq", [a, b, ..]) => {
                    parse_quote!(if (#a) != (#b) { __assertion!(#tokens) })
                }
                (_, [a, b, ..]) => {
                    parse_quote!(if (#a) == (#b) { __assertion!(#tokens) })
                }
                _ => return Ok(Operand::unit()),
            },
            "matches" => call.parse_body_with(|input: syn::parse::ParseStream| {
                let (value, _, pattern): (Expr, Token![,], _) =
                    (input.parse()?, input.parse()?, Pat::parse_multi_with_leading_vert(input)?);
                let guard: Option<Expr> =
                    input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
                input.parse::<Option<Token![,]>>()?;
                let guard = guard.iter();
                Ok(parse_quote!(match #value { #pattern #(if #guard)* => true, _ => false }))
            })?,
            _ => return refuse(&call.path, "see into this macro", EACH_LANE),
        };
        self.evaluate(&rewritten)
    }
}
