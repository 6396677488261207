//! Calls of functions, methods and closures.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprCall, ExprMethodCall, ExprPath, Result, parse_quote_spanned};

use super::expression::{last_name, peel};
use super::pattern::is_capitalised;
use super::{Body, EACH_LANE, Mode, Operand, name, refuse};
use crate::lanes::uses_variable;

/// Methods that are a few instructions. Any other call is taken to be worth jumping over.
const CHEAP: [&str; 20] = [
    "not",
    "neg",
    "min",
    "max",
    "abs",
    "clamp",
    "signum",
    "floor",
    "ceil",
    "new",
    "splat",
    "dot",
    "length_squared",
    "saturating_add",
    "saturating_sub",
    "wrapping_add",
    "wrapping_sub",
    "wrapping_mul",
    "len",
    "add",
];

const PRIMITIVES: [&str; 13] =
    ["f32", "f64", "bool", "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "isize"];

/// The variable that a place is part of.
fn root(expression: &Expr) -> &Expr {
    match peel(expression) {
        Expr::Field(field) => root(&field.base),
        Expr::Index(index) => root(&index.expr),
        Expr::Unary(unary) => root(&unary.expr),
        other => other,
    }
}

impl Body {
    fn invoke(
        &mut self,
        function: &str,
        owner: Option<TokenStream>,
        arguments: Vec<Operand>,
        types: Option<TokenStream>,
    ) -> Result<Operand> {
        let places = arguments.into_iter().map(|argument| match argument {
            Operand::Tuple(_) | Operand::Closure(_) => self.value(argument).map(|value| {
                let name = self.define(value);
                quote!(#name.at())
            }),
            _ => self.place(argument),
        });
        let places = places.collect::<Result<Vec<_>>>()?;
        let (receiver, types) = (places.first(), types.iter());
        let owner = owner.unwrap_or_else(|| quote!(#receiver.owner()));
        let is_borrow = ["get", "first", "last"].contains(&function);
        let has_fallback = is_borrow || ["min", "max", "clamp"].contains(&function);
        let (cost, function) = (if CHEAP.contains(&function) { 2 } else { 24 }, name(function));
        if has_fallback {
            self.cost += cost;
            let request = quote!(__l::Request(__g, #function, #owner, (#(#places,)*)));
            let found = self.define(quote!({ use __l::{ByMark as _, ByStd as _, Missing as _}; (&&&#request).resolve() }));
            return Ok(Operand::place(
                quote!(__l::Operand::<__S>::place(&#found)),
                if is_borrow { Mode::Shared } else { Mode::Value },
            ));
        }
        Ok(self.compute(cost, quote!(__g.call(#function, #owner, (#(#places,)* #(#types,)*)))))
    }

    /// Calls a method of the first argument.
    pub(super) fn method(
        &mut self,
        method: &str,
        arguments: Vec<Operand>,
        types: Option<TokenStream>,
    ) -> Result<Operand> {
        self.invoke(method, None, arguments, types)
    }

    pub(super) fn call(&mut self, call: &ExprCall, used: bool) -> Result<Operand> {
        if let Expr::Path(function) = peel(&call.func)
            && last_name(&function.path) == "each_lane"
        {
            return self.each_lane(call);
        }
        let arguments =
            call.args.iter().map(|argument| self.kept(argument)).collect::<Result<_>>()?;
        self.apply(&call.func, arguments, used)
    }

    /// Calls a function by its path, or a closure.
    pub(super) fn apply(
        &mut self,
        function: &Expr,
        arguments: Vec<Operand>,
        used: bool,
    ) -> Result<Operand> {
        let function = peel(function);
        if let (Expr::Path(path), None) = (function, self.variable(function)) {
            return self.call_path(path, arguments);
        }
        let Operand::Closure(closure) = self.evaluate(function)? else {
            return refuse(
                function,
                "call a function that is chosen at run time",
                "`match` on an enum, and call each by name",
            );
        };
        let (closure, scope) = &*closure;
        if closure.capture.is_some()
            && scope.iter().any(|found| {
                found.mutable && uses_variable(&closure.to_token_stream(), &found.name.to_string())
            })
        {
            return refuse(closure, "move a `mut` variable into a closure", "leave out `move`");
        }
        let (outer, parameters) = (
            std::mem::replace(&mut self.scope, scope.clone()),
            closure.inputs.iter().cloned().zip(arguments),
        );
        let source = (closure.body.to_token_stream(), used);
        let result = self
            .function(parameters.collect(), source, |body| body.expression(&closure.body, used))?;
        self.scope = outer;
        Ok(result)
    }

    fn call_path(
        &mut self,
        ExprPath { qself, path, .. }: &ExprPath,
        mut arguments: Vec<Operand>,
    ) -> Result<Operand> {
        let (function, mut parent) = (last_name(path), path.clone());
        if is_capitalised(&function) {
            return self.construct(path, (0usize..).map(Into::into).zip(arguments).collect(), None);
        }
        parent.segments = parent.segments.into_iter().take(path.segments.len() - 1).collect();
        let module = last_name(&parent);
        let owner = match qself {
            Some(qself) => Some(qself.ty.to_token_stream()),
            None => (is_capitalised(&module) || PRIMITIVES.contains(&&*module))
                .then(|| parent.to_token_stream()),
        };
        if self.own.as_ref().is_some_and(|own| path.is_ident(own) && qself.is_none())
            && self.is_free
        {
            return refuse(path, "call itself", "write a loop");
        }
        if ["Vec", "String", "Box"].contains(&&*module) {
            return refuse(
                path,
                "hold a value that owns memory",
                &format!("{EACH_LANE}, or leave the function out with `#[swathe::lanes(skip)]`"),
            );
        }
        // These need type arguments as a type, but not as a receiver.
        if ["Option", "Result"].contains(&&*module) && !arguments.is_empty() {
            let mut names = arguments
                .into_iter()
                .map(|argument| self.alias(argument))
                .collect::<Result<Vec<_>>>()?;
            let (receiver, method) = (names.remove(0), path.segments.last());
            return self
                .evaluate(&parse_quote_spanned!(self.span=> #receiver.#method(#(#names),*)));
        }
        if let Some(owner) = owner {
            if function == "from" && arguments.len() == 1 {
                let value = self.read(arguments.remove(0))?;
                return Ok(self.compute(2, quote!(__g.convert::<_, #owner>(#value))));
            }
            return self.invoke(
                &function,
                Some(quote!(::core::marker::PhantomData::<#owner>)),
                arguments,
                None,
            );
        }
        if module == "cmp" && ["min", "max"].contains(&&*function) {
            return self.method(&function, arguments, None);
        }
        if function == "select_unpredictable" && arguments.len() == 3 {
            let names = arguments
                .into_iter()
                .map(|argument| self.alias(argument))
                .collect::<Result<Vec<_>>>()?;
            let (test, yes, no) = (&names[0], &names[1], &names[2]);
            return self
                .evaluate(&parse_quote_spanned!(self.span=> if #test { #yes } else { #no }));
        }
        if module == "mem" && ["swap", "replace", "take"].contains(&&*function) {
            let names = arguments
                .into_iter()
                .map(|argument| self.alias(argument))
                .collect::<Result<Vec<_>>>()?;
            return self.evaluate(&match (&*function, &names[..]) {
                ("swap", [a, b]) => parse_quote_spanned!(self.span=> (*#a, *#b) = (*#b, *#a)),
                (_, [a, b]) => parse_quote_spanned!(self.span=> { let old = *#a; *#a = #b; old }),
                _ => parse_quote_spanned!(self.span=> { let old = *#(#names)*; *#(#names)* = Default::default(); old }),
            });
        }
        // The inner `use` hides the outer one only if the function has a type of its name.
        let (leading, segments) =
            (path.leading_colon, path.segments.iter().map(|segment| &segment.ident));
        let owner = quote!({ use __l::Unmarked as __F; { use #leading #(#segments)::* as __F; ::core::marker::PhantomData::<__F> } });
        self.invoke("", Some(owner), arguments, None)
    }

    pub(super) fn method_call(&mut self, call: &ExprMethodCall, used: bool) -> Result<Operand> {
        let (method, arguments) = (call.method.to_string(), call.args.iter().collect::<Vec<_>>());
        if super::iterator::is_iterator(&Expr::MethodCall(call.clone())) {
            return self.consume(call);
        }
        let mut receiver = self.evaluate(&call.receiver)?;
        match (&*method, &receiver) {
            ("as_ref" | "as_deref" | "as_slice", _) => {
                return Ok(Operand::place(self.place(receiver)?, Mode::Shared));
            }
            ("as_mut" | "as_deref_mut", _) => {
                return Ok(Operand::place(self.place(receiver)?, Mode::OptionMut));
            }
            ("into_inner", Operand::Place(_, Mode::Shared, _)) => return Ok(receiver),
            ("clone" | "copied" | "cloned", _) if arguments.is_empty() => {
                let value = self.read(receiver)?;
                return Ok(self
                    .compute(0, if method == "clone" { quote!(__g.copy(#value)) } else { value }));
            }
            ("into", _) => {
                let value = self.read(receiver)?;
                return Ok(self.compute(2, quote!(__g.convert(#value))));
            }
            // A method that takes `self` copies it out of a `&mut`.
            (_, Operand::Place(place, Mode::Mut, _)) => {
                receiver = Operand::place(place.clone(), Mode::Value)
            }
            _ => {}
        }
        if let Some(result) = self.combinator(&method, &receiver, &arguments, used)? {
            return Ok(result);
        }
        if matches!(receiver, Operand::Place(_, Mode::OptionMut, _)) {
            return refuse(
                &call.method,
                "call this on an `Option<&mut T>`",
                "use `if let Some(value) = ...`",
            );
        }
        if self.own.as_ref().is_some_and(|own| call.method == *own)
            && call.receiver.to_token_stream().to_string() == "self"
        {
            return refuse(&call.method, "call itself", "write a loop");
        }

        // The callee reads the receiver after the arguments, which the plain body does only if they leave it alone.
        let written = call.args.to_token_stream();
        let at_risk = self.variable(root(&call.receiver)).is_some_and(|variable| {
            (variable.mutable || matches!(variable.operand, Operand::Place(_, Mode::Mut, _)))
                && uses_variable(&written, &variable.name.to_string())
                && written.to_string().contains(['(', '{'])
        });
        let receiver = self.pin(receiver)?;
        let before = at_risk.then(|| self.read(receiver.clone())).transpose()?;
        let mut operands = vec![receiver.clone()];
        for argument in arguments {
            operands.push(self.kept(argument)?);
        }
        if let Some(before) = before {
            let after = self.read(receiver)?;
            self.emit(quote!(__g.unchanged(#before, #after);));
        }
        let types =
            call.turbofish.as_ref().filter(|_| ["remove", "link", "unlink"].contains(&&*method));
        let types = types
            .map(|types| &types.args)
            .map(|types| quote!(::core::marker::PhantomData::<(#types,)>));
        self.method(&method, operands, types)
    }

    /// `map` of an array, an `Option` or a `Result`.
    fn map(&mut self, whole: Operand, function: &Expr) -> Result<Operand> {
        let whole = self.keep(whole);
        let (mode, whole) = (super::pattern::mode_of(&whole), self.place(whole)?);
        let [shell, count, at, item] = [(); 4].map(|()| self.fresh());
        self.emit(quote!(let (#shell, #count) = #whole.shell();));
        let live = self.define(quote!(__g.live()));
        let (round, ()) = self.apart(|body| {
            body.emit(quote!(let #item = #whole.slot(#at); __g.set_live(#live.and(#item.1));));
            body.skippable(|body| {
                let result =
                    body.apply(function, vec![Operand::place(quote!(#item.0), mode)], true)?;
                let result = body.value(result)?;
                body.emit(quote!(#shell.slot(#at).init(#result);));
                Ok(())
            })
        })?;
        self.out.extend(quote!(for #at in 0..#count { #round }));
        self.emit(quote!(__g.set_live(#live);));
        Ok(self.compute(0, quote!(#shell.0)))
    }

    /// Writes a method of `Option` or `bool` as the `match` that it stands for, if it takes a closure or gives a part.
    fn combinator(
        &mut self,
        method: &str,
        receiver: &Operand,
        arguments: &[&Expr],
        used: bool,
    ) -> Result<Option<Operand>> {
        let is_function = |argument: &Expr| match (peel(argument), self.variable(peel(argument))) {
            (_, Some(variable)) => matches!(variable.operand, Operand::Closure(_)),
            (Expr::Path(path), None) => last_name(&path.path).contains(char::is_lowercase),
            (argument, None) => matches!(argument, Expr::Closure(_)),
        };
        let (span, f) = (self.span, arguments.last().filter(|last| is_function(last)));
        let first = arguments.first();
        macro_rules! arms {
            ($($arms:tt)+) => { quote::quote_spanned!(span=> $($arms)+) };
        }
        let arms = match (method, arguments.len(), f.is_some()) {
            ("is_some" | "is_ok", 0, _) => arms!(Some(_) => true, _ => false),
            ("is_none" | "is_err", 0, _) => arms!(Some(_) => false, _ => true),
            ("unwrap", 0, _) | ("expect", 1, _) => {
                let reason = format!("`{method}({})` has no value", quote!(#(#arguments)*));
                let (whole, others) = (self.pin(receiver.clone())?, self.collector());
                let (live, name) = (self.define(quote!(__g.live())), self.fresh());
                self.test(&parse_quote_spanned!(span=> Some(#name)), whole, &others)?;
                self.emit(quote!(__g.set_live(#live); __g.fail(#others.lanes(), #reason);));
                return Ok(self.scope.pop().map(|binding| binding.operand));
            }
            ("map", 1, true) => return self.map(receiver.clone(), arguments[0]).map(Some),
            ("and_then", 1, true) => arms!(Some(__x) => (#f)(__x), _ => None),
            ("filter", 1, true) => arms!(Some(__x) if (#f)(&__x) => Some(__x), _ => None),
            ("is_some_and" | "is_ok_and", 1, true) => arms!(Some(__x) => (#f)(__x), _ => false),
            ("is_none_or", 1, true) => arms!(Some(__x) => (#f)(__x), _ => true),
            ("or_else", 1, true) => arms!(Some(__x) => Some(__x), _ => (#f)()),
            ("unwrap_or_else", 1, true) => arms!(Some(__x) => __x, _ => (#f)()),
            ("map_or_else", 2, true) => arms!(Some(__x) => (#f)(__x), _ => (#first)()),
            ("map_or", 2, true) => arms!(Some(__x) => (#f)(__x), _ => __default),
            ("then", 1, true) => arms!(true => Some((#f)()), _ => None),
            _ => return Ok(None),
        };
        let (variables, receiver) = (self.scope.len(), self.alias(receiver.clone())?);
        let default = (method == "map_or").then(|| arms!(let __default = #first;));
        let result = self.expression(
            &parse_quote_spanned!(span=> { #default match #receiver { #arms } }),
            used,
        )?;
        self.scope.truncate(variables);
        Ok(Some(result))
    }
}
