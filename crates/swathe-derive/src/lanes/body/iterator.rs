//! `for` loops, and chains of iterator adaptors.
//!
//! Everything that can be looped over has a count and gives its items by position. So a chain is a count, and a rule from the
//! loop's one counter to an item.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Expr, ExprMethodCall, Ident, Result, parse_quote_spanned};

use super::expression::peel;
use super::{Body, EACH_LANE, Mode, Operand, refuse};

enum Items {
    /// From a start.
    Range(Operand),
    Sequence(TokenStream, Mode),
    /// What the searches of a spatial index have found.
    Neighbours(Ident),
    Enumerate(Box<Items>),
    Zip(Box<Items>, Box<Items>),
    /// The inner position is this expression of the outer one, which is the variable.
    Moved(Box<Items>, Ident, Box<Expr>),
    Copied(Box<Items>),
    Map(Box<Items>, Box<Expr>),
    Filter(Box<Items>, Box<Expr>),
}

impl Items {
    fn is_filtered(&self) -> bool {
        match self {
            Self::Filter(..) => true,
            Self::Copied(inner) | Self::Map(inner, _) => inner.is_filtered(),
            _ => false,
        }
    }
}

fn is_search(call: &ExprMethodCall) -> bool {
    call.method == "neighbours" && call.args.len() == 3
}

/// Whether a chain of method calls starts by making an iterator, and this call is still part of it.
pub fn is_iterator(expression: &Expr) -> bool {
    const ADAPTORS: [&str; 14] = [
        "enumerate",
        "zip",
        "rev",
        "skip",
        "take",
        "step_by",
        "copied",
        "cloned",
        "map",
        "filter",
        "filter_map",
        "flatten",
        "take_while",
        "chain",
    ];
    let makes = |call: &ExprMethodCall| {
        is_search(call) || ["iter", "iter_mut", "into_iter"].iter().any(|name| call.method == name)
    };
    let Expr::MethodCall(call) = peel(expression) else { return false };
    makes(call)
        || match peel(&call.receiver) {
            Expr::Range(_) => true,
            inner @ Expr::MethodCall(before) => {
                makes(before)
                    || (ADAPTORS.iter().any(|name| before.method == name) && is_iterator(inner))
            }
            _ => false,
        }
}

impl Body {
    /// Evaluates a number once, and names it.
    fn bound(&mut self, expression: &Expr) -> Result<(Ident, TokenStream)> {
        let operand = self.kept(expression)?;
        let name = self.alias(operand)?;
        let place = self.place_of(&parse_quote_spanned!(self.span=> #name))?;
        Ok((name, quote!(#place.load())))
    }

    fn moved(&mut self, inner: Items, rule: impl FnOnce(&Ident) -> TokenStream) -> Result<Items> {
        let position = self.fresh();
        let rule = syn::parse2(rule(&position))?;
        Ok(Items::Moved(inner.into(), position, rule))
    }

    /// The items of an array or a slice. `mode` is `None` if the expression itself says what they are.
    fn sequence(&mut self, expression: &Expr, mode: Option<Mode>) -> Result<(Ident, Items)> {
        if let Expr::Reference(reference) = peel(expression) {
            let borrowed = if reference.mutability.is_some() { Mode::Mut } else { Mode::Shared };
            return self.sequence(&reference.expr, mode.or(Some(borrowed)));
        }
        if let Expr::Index(part) = peel(expression)
            && let Expr::Range(range) = peel(&part.index)
        {
            let (count, items) = self.sequence(&part.expr, mode.or(Some(Mode::Shared)))?;
            let (start, from) = self.bound(
                range.start.as_deref().unwrap_or(&parse_quote_spanned!(self.span=> 0usize)),
            )?;
            let to = match &range.end {
                Some(end) if matches!(range.limits, syn::RangeLimits::Closed(_)) => {
                    self.bound(&parse_quote_spanned!(self.span=> usize::saturating_add(#end, 1)))?.1
                }
                Some(end) => self.bound(end)?.1,
                None => quote!(#count.value(__g)),
            };
            let count = self.define(quote!(#count.slice(__g, #from, #to)));
            return Ok((count, self.moved(items, |position| quote!(#position + #start))?));
        }
        let operand =
            if mode.is_some() { self.evaluate(expression)? } else { self.kept(expression)? };
        let own = if let Operand::Place(_, mode, _) = operand { mode } else { Mode::Value };
        let place = self.place(operand)?;
        let place = self.define(place);
        Ok((
            self.define(quote!(#place.count())),
            Items::Sequence(place.into_token_stream(), mode.unwrap_or(own)),
        ))
    }

    /// Evaluates what a loop goes over, and returns its `Count` and its items.
    fn iterate(&mut self, expression: &Expr) -> Result<(Ident, Items)> {
        let call = match peel(expression) {
            Expr::Range(syn::ExprRange { start: Some(start), end: Some(end), limits, .. }) => {
                let (start, closed) =
                    (self.kept(start)?, matches!(limits, syn::RangeLimits::Closed(_)));
                let (start, end) = (self.pin(start)?, self.read_of(end)?);
                let from = self.read(start.clone())?;
                return Ok((
                    self.define(quote!(__l::Count::range(&#from, #end, #closed))),
                    Items::Range(start),
                ));
            }
            Expr::Range(range) => {
                return refuse(
                    range,
                    "loop over a range with no end",
                    "give it an end, or use `loop`",
                );
            }
            Expr::MethodCall(call) if is_iterator(expression) => call,
            other => return self.sequence(other, None),
        };
        let (method, argument) = (call.method.to_string(), call.args.first());
        match &*method {
            "iter" => return self.sequence(&call.receiver, Some(Mode::Shared)),
            "iter_mut" => return self.sequence(&call.receiver, Some(Mode::Mut)),
            "into_iter" => return self.iterate(&call.receiver),
            _ if is_search(call) => {
                let index = self.place_of(&call.receiver)?;
                let (index, mut arguments) = (self.define(index), Vec::new());
                for argument in &call.args {
                    let operand = self.kept(argument)?;
                    arguments.push(self.read(operand)?);
                }
                self.cost += 1000;
                let found = self.define(quote!(__g.neighbours(#index, #(#arguments),*)));
                return Ok((self.define(quote!(#found.count())), Items::Neighbours(found)));
            }
            _ => {}
        }
        let (count, inner) = self.iterate(&call.receiver)?;
        let span = call.method.span();
        Ok(match (&*method, argument) {
            ("copied" | "cloned", _) => (count, Items::Copied(inner.into())),
            ("map", Some(f)) => (count, Items::Map(inner.into(), f.clone().into())),
            ("filter", Some(f)) => (count, Items::Filter(inner.into(), f.clone().into())),
            ("flatten" | "filter_map", f) => {
                let inner = if let Some(f) = f {
                    Items::Map(inner.into(), f.clone().into())
                } else {
                    inner
                };
                let present =
                    Items::Filter(inner.into(), parse_quote_spanned!(span=> |__x| __x.is_some()));
                (
                    count,
                    Items::Map(
                        present.into(),
                        parse_quote_spanned!(span=> |__x| { let Some(__x) = __x else { unreachable!() }; __x }),
                    ),
                )
            }
            _ if inner.is_filtered() => {
                return refuse(
                    &call.method,
                    "count the items that a filter lets through",
                    "use an `if` and a counter in the loop",
                );
            }
            ("enumerate", _) => (count, Items::Enumerate(inner.into())),
            ("zip", Some(other)) => {
                let (other_count, other) = self.iterate(other)?;
                if other.is_filtered() {
                    return refuse(argument, "zip with a filter", "use an `if` in the loop");
                }
                (
                    self.define(quote!(#count.zip(#other_count))),
                    Items::Zip(inner.into(), other.into()),
                )
            }
            ("rev", _) => {
                let len = self.compute(0, quote!(#count.value(__g)));
                let len = self.alias(len)?;
                (count, self.moved(inner, |position| quote!(#len - 1 - #position))?)
            }
            ("take", Some(steps)) => {
                let steps = self.bound(steps)?.1;
                (self.define(quote!(#count.take(#steps))), inner)
            }
            ("skip", Some(steps)) => {
                let (name, steps) = self.bound(steps)?;
                (
                    self.define(quote!(#count.skip(__g, #steps))),
                    self.moved(inner, |position| quote!(#position + #name))?,
                )
            }
            ("step_by", Some(step)) => {
                let (name, step) = self.bound(step)?;
                (
                    self.define(quote!(#count.step_by(__g, #step))),
                    self.moved(inner, |position| quote!(#position * #name))?,
                )
            }
            _ => {
                return refuse(
                    &call.method,
                    "use this adaptor",
                    "write its work in the body of a `for` loop",
                );
            }
        })
    }

    /// The item at `position`, which is the counter `step` unless an adaptor has moved it. Lanes that a filter stops go to
    /// `waiting`.
    fn item(
        &mut self,
        items: &Items,
        (step, position): (Option<&Ident>, &Operand),
        waiting: &Ident,
    ) -> Result<Operand> {
        Ok(match items {
            Items::Range(start) => {
                let uniform = start.is_uniform() && position.is_uniform();
                let (start, position) = (self.read(start.clone())?, self.read(position.clone())?);
                Operand::Value(self.define(quote!(__g.advance(#start, #position))), uniform)
            }
            Items::Sequence(place, mode) if step.is_some() => {
                Operand::place(quote!(#place.item(#step)), *mode)
            }
            Items::Sequence(place, mode) => self.index(place.clone(), position.clone(), *mode)?,
            Items::Neighbours(found) => {
                let position = self.read(position.clone())?;
                self.compute(50, quote!(#found.at(#position)))
            }
            Items::Enumerate(inner) => {
                Operand::Tuple(vec![position.clone(), self.item(inner, (step, position), waiting)?])
            }
            Items::Zip(a, b) => Operand::Tuple(vec![
                self.item(a, (step, position), waiting)?,
                self.item(b, (step, position), waiting)?,
            ]),
            Items::Moved(inner, variable, rule) => {
                self.declare(&parse_quote_spanned!(self.span=> #variable), position.clone())?;
                let moved = self.evaluate(rule)?;
                let moved = self.pin(moved)?;
                self.item(inner, (None, &moved), waiting)?
            }
            Items::Copied(inner) => {
                let item = self.item(inner, (step, position), waiting)?;
                let value = self.read(item)?;
                self.compute(0, value)
            }
            Items::Map(inner, f) => {
                let item = self.item(inner, (step, position), waiting)?;
                self.apply(f, vec![item], true)?
            }
            Items::Filter(inner, f) => {
                let item = self.item(inner, (step, position), waiting)?;
                let item = self.pin(item)?;
                let passes = self.apply(f, vec![item.clone()], true)?;
                self.split(passes, waiting)?;
                item
            }
        })
    }

    pub(super) fn for_loop(&mut self, repeated: &syn::ExprForLoop) -> Result<Operand> {
        let (variables, outer) = (
            self.scope.len(),
            std::mem::replace(&mut self.span, syn::spanned::Spanned::span(&repeated.expr)),
        );
        let ((count, items), step) = (self.iterate(&repeated.expr)?, self.fresh());
        let enter = |body: &mut Self, finished: &Ident, waiting: &Ident| {
            body.emit(quote!(__g.split(#count.has(#step), &mut #finished);));
            let position = Operand::Value(body.define(quote!(#step.value())), true);
            let position = body.pin(position)?;
            let item = body.item(&items, (Some(&step), &position), waiting)?;
            body.declare(&repeated.pat, item)
        };
        let result = self.repeat(
            (Some((&count, &step)), repeated.label.as_ref()),
            true,
            enter,
            &repeated.body,
        );
        self.scope.truncate(variables);
        self.span = outer;
        result
    }

    /// Writes the method that ends a chain as the loop that it stands for.
    pub(super) fn consume(&mut self, call: &ExprMethodCall) -> Result<Operand> {
        let (items, method, span) = (&call.receiver, call.method.to_string(), call.method.span());
        let (first, f) = (call.args.first(), call.args.last());
        macro_rules! code {
            ($($code:tt)+) => { quote::quote_spanned!(span=> $($code)+) };
        }
        let best = |better: TokenStream| {
            code!(let mut __best = None; for __x in #items {
                match __best { Some(__b) if !(#better) => {} _ => __best = Some(__x) }
            } __best)
        };
        let code = match (&*method, peel(items)) {
            ("contains", Expr::Range(syn::ExprRange { start, end, limits, .. })) => {
                let compare = if matches!(limits, syn::RangeLimits::Closed(_)) {
                    code!(<=)
                } else {
                    code!(<)
                };
                let (start, end) = (start.iter(), end.iter());
                let (has_start, has_end) = (
                    start.clone().map(|_| code!(__start <= __x)),
                    end.clone().map(|_| code!(__x #compare __end)),
                );
                code!(#(let __start = #start;)* #(let __end = #end;)* let __x = *(#first); true #(& (#has_start))* #(& (#has_end))*)
            }
            ("for_each", _) => code!(for __x in #items { (#f)(__x); }),
            ("count", _) => code!(let mut __n = 0usize; for _ in #items { __n += 1; } __n),
            ("sum", _) => {
                let ty =
                    call.turbofish.as_ref().map_or(quote!(_), |types| types.args.to_token_stream());
                code!(let mut __sum = __l::empty_sum::<#ty>(); for __x in #items { __sum += __x; } __sum)
            }
            ("fold", _) => {
                code!(let mut __all = #first; for __x in #items { __all = (#f)(__all, __x); } __all)
            }
            ("any", _) => {
                code!(let mut __any = false; for __x in #items { if (#f)(__x) { __any = true; break; } } __any)
            }
            ("all", _) => {
                code!(let mut __all = true; for __x in #items { if !(#f)(__x) { __all = false; break; } } __all)
            }
            ("find", _) => {
                code!(let mut __found = None; for __x in #items { if (#f)(&__x) { __found = Some(__x); break; } } __found)
            }
            ("position", _) => code!(let (mut __at, mut __n) = (None, 0usize); for __x in #items {
                if (#f)(__x) { __at = Some(__n); break; }
                __n += 1;
            } __at),
            // Of equal items, the first is the least and the last is the greatest.
            ("min", _) => best(code!(__x < __b)),
            ("max", _) => best(code!(__x >= __b)),
            ("min_by_key", _) => best(code!((#f)(&__x) < (#f)(&__b))),
            ("max_by_key", _) => best(code!((#f)(&__x) >= (#f)(&__b))),
            ("min_by", _) => best(code!(matches!((#f)(&__b, &__x), Greater))),
            ("max_by", _) => best(code!(!matches!((#f)(&__b, &__x), Greater))),
            _ => {
                return refuse(
                    &call.method,
                    "keep an iterator, or end one like this",
                    &format!("write a `for` loop, or {EACH_LANE}"),
                );
            }
        };
        self.evaluate(&syn::parse2(super::located(span, quote!({ #code })))?)
    }
}
