//! Patterns, as masks and bindings.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Ident, Member, Pat, PatIdent, Path, Result, Token};

use super::expression::last_name;
use super::{Binding, Body, Mode, Operand, located, name, refuse};
use crate::lanes::types;

/// Whether a name is that of a type, a variant or a constant. A macro has only Rust's conventions to tell by.
pub fn is_capitalised(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn is_variable(pattern: &PatIdent) -> bool {
    !is_capitalised(&pattern.ident.to_string())
}

pub fn binds(pattern: &Pat) -> bool {
    struct Finder(bool);

    impl VisitMut for Finder {
        fn visit_pat_ident_mut(&mut self, pattern: &mut PatIdent) {
            self.0 |= is_variable(pattern);
        }
    }

    let mut finder = Finder(false);
    finder.visit_pat_mut(&mut pattern.clone());
    finder.0
}

fn all(tests: Vec<TokenStream>) -> Option<TokenStream> {
    tests.into_iter().reduce(|a, b| quote!(#a.and(#b)))
}

impl Body {
    /// Binds a pattern, and returns the mask of the lanes that match it, unless all do.
    pub(super) fn matching(
        &mut self,
        pattern: &Pat,
        operand: Operand,
    ) -> Result<Option<TokenStream>> {
        let mut tests = Vec::new();
        self.pattern(pattern, operand, &mut tests)?;
        self.cost += tests.len() as u32;
        Ok(all(tests))
    }

    /// Binds a pattern that every live lane matches.
    pub(super) fn declare(&mut self, pattern: &Pat, operand: Operand) -> Result<()> {
        self.matching(pattern, operand).map(drop)
    }

    /// Binds a pattern, and adds the lanes that do not match it to `others`.
    pub(super) fn test(&mut self, pattern: &Pat, operand: Operand, others: &Ident) -> Result<()> {
        if let Some(lanes) = self.matching(pattern, operand)? {
            self.emit(quote!(__g.split(#lanes, &mut #others);));
        }
        Ok(())
    }

    fn bind(&mut self, pattern: &PatIdent, operand: Operand) -> Result<()> {
        let mutable = pattern.mutability.is_some() && pattern.by_ref.is_none();
        let operand = match operand {
            _ if pattern.by_ref.is_some() => {
                let mode = if pattern.mutability.is_some() { Mode::Mut } else { Mode::Shared };
                let (place, writable) =
                    (self.place(operand)?, pattern.mutability.map(|_| quote!(.writable())));
                Operand::place(self.define(quote!(#place #writable)).into_token_stream(), mode)
            }
            Operand::Place(place, mode @ (Mode::Mut | Mode::OptionMut), _) => {
                let writable = (mode == Mode::Mut).then(|| quote!(.writable()));
                Operand::place(self.define(quote!(#place #writable)).into_token_stream(), mode)
            }
            // A shared reference that can be pointed elsewhere is held as a copy.
            Operand::Place(place, Mode::Shared, _) if !mutable => {
                Operand::place(self.define(place).into_token_stream(), Mode::Shared)
            }
            Operand::Closure(_) => operand,
            Operand::Tuple(_) if operand.holds_reference() && !mutable => {
                let kept = self.keep(operand);
                self.pin(kept)?
            }
            _ => {
                let (uniform, value) = (operand.is_uniform() && !mutable, self.value(operand)?);
                let variable = syn::parse2(value.clone()).unwrap_or_else(|_| self.define(value));
                Operand::Place(quote!(#variable.at()), Mode::Value, uniform)
            }
        };
        self.scope.push(Binding { name: pattern.ident.clone(), operand, mutable });
        self.announce(self.scope.len() - 1, true);
        Ok(())
    }

    /// Tells a recorder of the variables from `first` on: of those that are `mutable`, or of the others.
    pub(super) fn announce(&mut self, first: usize, mutable: bool) {
        let method = if mutable { quote!(declare) } else { quote!(label) };
        let calls = self.scope[first..].iter().filter_map(|binding| match &binding.operand {
            Operand::Place(place, Mode::Value, _) if binding.mutable == mutable => {
                let name = binding.name.unraw().to_string();
                Some(quote!(#place.#method(#name);))
            }
            _ => None,
        });
        self.emit(calls.collect());
    }

    /// Adds to `tests` the masks of which a lane has to be in all.
    fn pattern(
        &mut self,
        pattern: &Pat,
        operand: Operand,
        tests: &mut Vec<TokenStream>,
    ) -> Result<()> {
        let (outer, first) = (std::mem::replace(&mut self.span, pattern.span()), tests.len());
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => {}
            Pat::Paren(inner) => self.pattern(&inner.pat, operand, tests)?,
            Pat::Ident(variable) if is_variable(variable) => match &variable.subpat {
                None => self.bind(variable, operand)?,
                Some((_, inner)) => {
                    let operand = self.pin(operand)?;
                    self.pattern(inner, operand.clone(), tests)?;
                    self.bind(variable, operand)?;
                }
            },
            Pat::Type(typed) => {
                let operand = if types::mode(&typed.ty) == Mode::Value && !operand.holds_reference()
                {
                    let (ty, uniform, value) =
                        (types::erased(&typed.ty)?, operand.is_uniform(), self.value(operand)?);
                    Operand::Value(
                        self.define(quote!(#value.typed(::core::marker::PhantomData::<#ty>))),
                        uniform,
                    )
                } else {
                    operand
                };
                self.pattern(&typed.pat, operand, tests)?;
            }
            Pat::Reference(reference) => {
                let operand = if let Operand::Place(place, ..) = operand {
                    Operand::place(place, Mode::Value)
                } else {
                    operand
                };
                self.pattern(&reference.pat, operand, tests)?;
            }
            Pat::Ident(PatIdent { ident, .. }) => {
                tests.push(self.path_test(&ident.clone().into(), operand)?)
            }
            Pat::Path(path) if path.qself.is_none() => {
                tests.push(self.path_test(&path.path, operand)?)
            }
            Pat::Lit(_) | Pat::Path(_) => {
                let value = self.read(operand)?;
                tests.push(quote!(__g.matches(#value, &(#pattern))));
            }
            Pat::Range(range) => {
                let place = self.place(operand)?;
                tests.extend(
                    range
                        .start
                        .iter()
                        .map(|start| quote!(__g.at_most(__g.splat(#start), #place.load()))),
                );
                let compare = if matches!(range.limits, syn::RangeLimits::Closed(_)) {
                    quote!(at_most)
                } else {
                    quote!(less)
                };
                tests.extend(
                    range
                        .end
                        .iter()
                        .map(|end| quote!(__g.#compare(#place.load(), __g.splat(#end)))),
                );
            }
            Pat::Tuple(tuple) => self.parts(None, positions(&tuple.elems)?, operand, tests)?,
            Pat::TupleStruct(tuple) => {
                self.parts(Some(&tuple.path), positions(&tuple.elems)?, operand, tests)?
            }
            Pat::Struct(record) => {
                let fields = record.fields.iter().map(|field| (field.member.clone(), &*field.pat));
                self.parts(Some(&record.path), fields.collect(), operand, tests)?;
            }
            Pat::Slice(slice) => {
                let (mode, items, parts) =
                    (mode_of(&operand), self.place(operand)?, positions(&slice.elems)?);
                let (len, compare) = (
                    parts.len(),
                    if parts.len() < slice.elems.len() { quote!(at_most) } else { quote!(equal) },
                );
                tests.push(quote!(__g.#compare(__g.splat(#len), #items.count().value(__g))));
                for (index, (_, part)) in parts.into_iter().enumerate() {
                    self.pattern(part, Operand::place(quote!(#items.step(#index)), mode), tests)?;
                }
            }
            Pat::Or(any) => tests.push(self.alternatives(&any.cases, operand)?),
            _ => {
                return refuse(
                    pattern,
                    "match this pattern",
                    "write it out with literals, ranges, variants and fields",
                );
            }
        }
        tests[first..].iter_mut().for_each(|test| *test = located(self.span, std::mem::take(test)));
        self.span = outer;
        Ok(())
    }

    /// A name in capitals alone may be a constant, so it is compared as a value.
    fn path_test(&mut self, path: &Path, operand: Operand) -> Result<TokenStream> {
        let (last, place) = (last_name(path), self.place(operand)?);
        let variant = name(&last);
        Ok(if is_capitalised(&last) && last.contains(char::is_lowercase) {
            quote!(#place.is(#variant))
        } else {
            quote!(__g.matches(#place.load(), &#path))
        })
    }

    fn parts(
        &mut self,
        path: Option<&Path>,
        parts: Vec<(Member, &Pat)>,
        whole: Operand,
        tests: &mut Vec<TokenStream>,
    ) -> Result<()> {
        let (mode, whole, variant) =
            (mode_of(&whole), self.pin(whole)?, path.map(last_name).unwrap_or_default());
        if path.is_some() {
            let (place, variant) = (self.place(whole.clone())?, name(&variant));
            tests.push(quote!(#place.is(#variant)));
        }
        for (member, pattern) in parts {
            let part = self.field(whole.clone(), &variant, &member, mode)?;
            self.pattern(pattern, part, tests)?;
        }
        Ok(())
    }

    /// Each variable is a copy, from the first alternative that its lane matches.
    fn alternatives(
        &mut self,
        cases: &Punctuated<Pat, Token![|]>,
        operand: Operand,
    ) -> Result<TokenStream> {
        let (operand, first) = (self.pin(operand)?, self.scope.len());
        let (mut merged, mut any) = (Vec::<Binding>::new(), quote!(__g.none()));
        for case in cases.iter().rev() {
            let test = self.matching(case, operand.clone())?.unwrap_or(quote!(__g.none().not()));
            for binding in self.scope.split_off(first) {
                let value = self.value(binding.operand.clone())?;
                match merged.iter().find(|earlier| earlier.name == binding.name) {
                    Some(earlier) => {
                        let place = self.place(earlier.operand.clone())?;
                        self.emit(quote!(#place.merge(#test, #value);));
                    }
                    None => {
                        let variable = self.define(value);
                        merged.push(Binding {
                            operand: Operand::place(quote!(#variable.at()), Mode::Value),
                            ..binding
                        });
                    }
                }
            }
            any = quote!(#any.or(#test));
        }
        self.scope.extend(merged);
        self.announce(first, true);
        Ok(any)
    }
}

pub fn mode_of(operand: &Operand) -> Mode {
    if let Operand::Place(_, mode, _) = operand { mode.of_part() } else { Mode::Value }
}

/// The patterns of a list, by their positions.
fn positions(list: &Punctuated<Pat, Token![,]>) -> Result<Vec<(Member, &Pat)>> {
    let is_rest = |pattern: &Pat| match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => matches!(**inner, Pat::Rest(_)),
        _ => matches!(pattern, Pat::Rest(_)),
    };
    let known = list.len() - usize::from(matches!(list.last(), Some(Pat::Rest(_))));
    match list.iter().take(known).find(|pattern| is_rest(pattern)) {
        Some(rest) => refuse(rest, "count what this `..` stands for", "write a `_` for each part"),
        None => Ok(list
            .iter()
            .take(known)
            .enumerate()
            .map(|(index, pattern)| (index.into(), pattern))
            .collect()),
    }
}
