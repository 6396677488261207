//! `#[swathe::lanes]`, and the second body of a `#[kernel(lanes)]`.
//!
//! An item is left as it is, and gains an `impl` of one of the traits in `swathe::lanes`, whose function is its body over
//! a group of entities. A free function gains a type of its own name for that, so that one `use` imports both.

mod body;
pub mod shape;
mod types;

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Block, Error, FnArg, GenericParam, Generics, Ident, ImplItem, Item, ItemImpl,
};
use syn::{Pat, Result, ReturnType, Signature, Type, parse_quote};

use body::{Mode, Operand};

/// Traits whose functions lanes never call, or call as they are.
const PLAIN_TRAITS: [&str; 21] = [
    "Clone",
    "Debug",
    "Default",
    "Deref",
    "DerefMut",
    "Display",
    "Drop",
    "Effect",
    "Error",
    "FromStr",
    "Hash",
    "Index",
    "IndexMut",
    "Iterator",
    "Logic",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Sum",
    "Total",
    "TryFrom",
];
const OPERATORS: [&str; 8] = ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor"];

/// The FNV-1a hash of a name, as `swathe::lanes::name` works it out.
fn hash(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn mentions<T: AsRef<str> + ?Sized>(tokens: &TokenStream, name: &T) -> bool {
    tokens.clone().into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(&group.stream(), name),
        TokenTree::Ident(ident) => ident.unraw() == name.as_ref().trim_start_matches("r#"),
        _ => false,
    })
}

/// Whether a format string among the tokens may name the variable.
fn formats(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => formats(group.stream(), name),
        TokenTree::Literal(text) => {
            ['}', ':'].iter().any(|end| text.to_string().contains(&format!("{{{name}{end}")))
        }
        _ => false,
    })
}

/// Like `mentions`, but a field or a method of that name does not count, except within a macro, which may mean anything by it.
fn uses_variable(tokens: &TokenStream, name: &str) -> bool {
    let tokens: Vec<_> = tokens.clone().into_iter().collect();
    let is = |at: usize, mark: char| matches!(tokens.get(at), Some(TokenTree::Punct(punct)) if punct.as_char() == mark);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) if is(at.wrapping_sub(1), '!') => {
            mentions(&group.stream(), name) || formats(group.stream(), name)
        }
        TokenTree::Group(group) => uses_variable(&group.stream(), name),
        TokenTree::Ident(ident) => {
            let follows_dot = is(at.wrapping_sub(1), '.') && !is(at.wrapping_sub(2), '.');
            ident.unraw() == name.trim_start_matches("r#") && !follows_dot && !is(at + 1, ':')
        }
        _ => false,
    })
}

fn replace(tokens: TokenStream, name: &str, with: &TokenStream) -> TokenStream {
    let each = |token| match token {
        TokenTree::Ident(ident) if ident == name => with.clone(),
        TokenTree::Group(group) => {
            let mut new = Group::new(group.delimiter(), replace(group.stream(), name, with));
            new.set_span(group.span());
            new.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(each).collect()
}

/// What goes on each item that is made for one with these attributes.
fn attributes(attrs: &[Attribute]) -> TokenStream {
    let conditions = attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote!(#(#conditions)* #[allow(warnings, clippy::all, clippy::pedantic)])
}

fn is_named(attribute: &Attribute, name: &str) -> bool {
    attribute.path().segments.last().is_some_and(|last| last.ident == name)
}

/// Whether an item inside a marked one is left alone. Its own mark is taken off, since the outer one serves.
fn is_skipped(attrs: &mut Vec<Attribute>) -> bool {
    let says = |attribute: &Attribute, name, word| {
        is_named(attribute, name) && mentions(&attribute.to_token_stream(), word)
    };
    let skipped = attrs.iter().any(|attribute| {
        says(attribute, "lanes", "skip")
            || is_named(attribute, "kernel")
            || is_named(attribute, "test")
            || attribute
                .meta
                .require_list()
                .is_ok_and(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
    });
    attrs.retain(|attribute| !is_named(attribute, "lanes"));
    skipped
}

pub fn expand(arguments: TokenStream, mut item: Item) -> Result<TokenStream> {
    let forms = match &item {
        _ if arguments.to_string() == "skip" => quote!(),
        _ if !arguments.is_empty() => {
            Error::new_spanned(arguments, "expected `skip`, or nothing").into_compile_error()
        }
        Item::Fn(function) if function.sig.receiver().is_some() => {
            let message = "a method cannot be marked by itself\nhelp: put `#[swathe::lanes]` on its `impl` block, which can be a block of its own";
            Error::new(proc_macro2::Span::call_site(), message).into_compile_error()
        }
        Item::Fn(_) | Item::Impl(_) | Item::Struct(_) | Item::Enum(_) => mark(&mut item),
        Item::Mod(module) if module.content.is_some() => mark(&mut item),
        _ => {
            let message = "`#[swathe::lanes]` goes on a function, an `impl` block, an inline module, a struct or an enum";
            Error::new(proc_macro2::Span::call_site(), message).into_compile_error()
        }
    };
    Ok(quote!(#item #forms))
}

/// The forms on lanes alone, of items that restate another crate's.
pub fn forms(file: syn::File) -> Result<TokenStream> {
    let each = |mut item| match item {
        Item::Struct(_) | Item::Enum(_) => {
            shape::implement(&parse_quote!(#[reflect(restated)] #item), shape::Reflected::No)
        }
        _ => Ok(mark(&mut item)),
    };
    file.items.into_iter().map(each).collect()
}

/// Returns what goes beside the item.
fn mark(item: &mut Item) -> TokenStream {
    match item {
        Item::Fn(syn::ItemFn { attrs, vis, sig, block, .. }) => {
            inline(attrs);
            let (ident, attributes) = (&sig.ident, attributes(attrs));
            let call = function(&parse_quote!(#ident), &Generics::default(), None, sig, block);
            let call = call.unwrap_or_else(Error::into_compile_error);
            quote!(#attributes #[doc(hidden)] #vis enum #ident {} #attributes const _: () = { #call };)
        }
        Item::Impl(block) => implementation(block),
        Item::Struct(syn::ItemStruct { attrs, generics, .. })
        | Item::Enum(syn::ItemEnum { attrs, generics, .. }) => {
            let derives = attrs.iter().filter(|attribute| {
                is_named(attribute, "derive") || is_named(attribute, "cfg_attr")
            });
            let derives = quote!(#(#derives)*);
            let derived = ["Component", "Resource", "Event", "Reflect"]
                .iter()
                .any(|name| mentions(&derives, name));
            if !derived && generics.lifetimes().next().is_none() {
                attrs.insert(0, parse_quote!(#[derive(::swathe::__private::Lane)]));
            }
            quote!()
        }
        Item::Mod(syn::ItemMod { content: Some((_, items)), .. }) => {
            let forms: TokenStream = items.iter_mut().map(mark_inner).collect();
            items.push(Item::Verbatim(forms));
            quote!()
        }
        _ => quote!(),
    }
}

/// Marks an item of a marked module or function.
fn mark_inner(item: &mut Item) -> TokenStream {
    let (Item::Fn(syn::ItemFn { attrs, .. })
    | Item::Impl(ItemImpl { attrs, .. })
    | Item::Struct(syn::ItemStruct { attrs, .. })
    | Item::Enum(syn::ItemEnum { attrs, .. })
    | Item::Mod(syn::ItemMod { attrs, .. })) = item
    else {
        return quote!();
    };
    if is_skipped(attrs) { quote!() } else { mark(item) }
}

/// Rows that fill no group take the plain body, which is then as fast as it can be in another crate too.
fn inline(attrs: &mut Vec<Attribute>) {
    if !attrs.iter().any(|attribute| is_named(attribute, "inline")) {
        attrs.push(parse_quote!(#[inline]));
    }
}

fn implementation(block: &mut ItemImpl) -> TokenStream {
    let name =
        block.trait_.as_ref().and_then(|(path, _)| Some(path.segments.last()?.ident.to_string()));
    if name.as_deref().is_some_and(|name| PLAIN_TRAITS.contains(&name))
        || types::mode(&block.self_ty) != Mode::Value
    {
        return quote!();
    }
    let aliases: Vec<_> = (block.items.iter())
        .filter_map(|item| {
            if let ImplItem::Type(alias) = item {
                Some((alias.ident.clone(), alias.ty.clone()))
            } else {
                None
            }
        })
        .collect();
    let mut forms = TokenStream::new();
    for item in &mut block.items {
        let ImplItem::Fn(syn::ImplItemFn { attrs, sig, block: body, .. }) = item else { continue };
        if is_skipped(attrs) {
            continue;
        }
        inline(attrs);
        let mut sig = sig.clone();
        if let ReturnType::Type(_, output) = &mut sig.output
            && let Some((_, ty)) = aliases
                .iter()
                .find(|(alias, _)| quote!(#output).to_string() == quote!(Self::#alias).to_string())
        {
            **output = ty.clone();
        }
        let form = function(&block.self_ty, &block.generics, name.as_deref(), &sig, body);
        let (form, attributes) =
            (form.unwrap_or_else(Error::into_compile_error), attributes(attrs));
        forms.extend(quote!(#attributes const _: () = { #form };));
    }
    let attributes = attributes(&block.attrs);
    quote!(#attributes const _: () = { #forms };)
}

fn parameter(input: &FnArg) -> (Pat, Type) {
    let receiver = match input {
        FnArg::Typed(typed) => return ((*typed.pat).clone(), (*typed.ty).clone()),
        FnArg::Receiver(receiver) => receiver,
    };
    let ty = match &receiver.kind {
        syn::ReceiverKind::Reference(_, _, mutability) => parse_quote!(&#mutability Self),
        syn::ReceiverKind::Typed(_, ty) => (**ty).clone(),
        _ => parse_quote!(Self),
    };
    let (ident, mutability) = (Ident::from(receiver.self_token), receiver.mutability);
    (
        Pat::Ident(syn::PatIdent {
            attrs: Vec::new(),
            by_ref: None,
            mutability,
            ident,
            subpat: None,
        }),
        ty,
    )
}

/// The form on lanes of a function of `owner`, which may be that of a trait.
fn function(
    owner: &Type,
    outer: &Generics,
    of_trait: Option<&str>,
    sig: &Signature,
    block: &Block,
) -> Result<TokenStream> {
    if sig.asyncness.is_some() || !matches!(sig.safety, syn::Safety::Default) {
        return Err(Error::new(
            sig.ident.span(),
            "a marked function cannot be `async` or `unsafe`\nhelp: leave it out with `#[swathe::lanes(skip)]`",
        ));
    }
    let mut declared = Vec::new();
    for generic in outer.params.iter().chain(&sig.generics.params) {
        match generic {
            GenericParam::Type(syn::TypeParam { ident, bounds, .. }) => {
                declared.push(quote!(#ident: __l::Lane + #bounds))
            }
            GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
                declared.push(quote!(const #ident: #ty))
            }
            GenericParam::Lifetime(_) => {}
        }
    }
    let clauses =
        [outer, &sig.generics].into_iter().filter_map(|generics| generics.where_clause.as_ref());
    let clauses: Vec<_> = clauses.flat_map(|clause| &clause.predicates).collect();
    let output = match &sig.output {
        ReturnType::Type(_, ty) => types::erased(ty)?,
        ReturnType::Default => parse_quote!(()),
    };

    let is_operator = of_trait.is_some_and(|name| OPERATORS.contains(&name));
    let assigns = of_trait
        .and_then(|name| name.strip_suffix("Assign"))
        .is_some_and(|name| OPERATORS.contains(&name));
    let by_value = is_operator || assigns || of_trait == Some("From");
    let (mut names, mut targets, mut places, mut bound) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (index, (pattern, ty)) in sig.inputs.iter().map(parameter).enumerate() {
        let (name, kind, mode) =
            (format_ident!("__{index}"), format_ident!("__K{index}"), types::mode(&ty));
        if by_value && mode == Mode::Shared {
            // References are erased, so this would be a second copy of the `impl` for values.
            return Ok(quote!());
        }
        let target = types::target(&ty, &format_ident!("__Q{index}"), &mut declared)?;
        if by_value && mode != Mode::Mut {
            bound.push((pattern, Operand::value(name.clone())));
        } else {
            declared.extend((!by_value).then(|| quote!(#kind: __l::Kind<__S>)));
            bound.push((pattern, Operand::place(quote!(#name), mode)));
        }
        places.push(quote!(__l::Place<'_, __S, #kind, #target>));
        names.push(name);
        targets.push(target);
    }

    // A free function may be imported under another name, and its type has no other function.
    let is_free = matches!(owner, Type::Path(path) if path.path.is_ident(&sig.ident));
    let name = if is_free { String::new() } else { sig.ident.unraw().to_string() };
    let lowered = body::lower(
        bound,
        block,
        (Some(&sig.ident).filter(|_| of_trait.is_none()), is_free),
        &output,
    );
    let (name, group) = (
        hash(name.strip_suffix("_assign").filter(|_| assigns).unwrap_or(&name)),
        quote!(__g: &__l::Group<__S>),
    );
    let (last, out) = (targets.last(), quote!(__l::Varying<__S, #output>));
    let right = quote!(__l::Varying<__S, #last>);
    let (header, function) = if is_operator {
        let parameters = quote!(#group, __0: __l::Varying<__S, Self>, __1: #right);
        (
            quote!(Binary<#name, #last, #output>),
            quote!(apply<__S: __l::Vector>(#parameters) -> #out { #lowered }),
        )
    } else if assigns {
        let parameters = quote!(#group, __0: __l::Place<'_, __S, __K0, Self>, __1: #right);
        (
            quote!(Assign<#name, #last>),
            quote!(assign<__S: __l::Vector, __K0: __l::Kind<__S>>(#parameters) { let _: #out = { #lowered }; }),
        )
    } else if by_value {
        (
            quote!(Convert<#last>),
            quote!(convert<__S: __l::Vector>(#group, __0: #right) -> #out { #lowered }),
        )
    } else {
        declared.push(quote!(__S: __l::Vector));
        (
            quote!(Call<__S, #name, (#(#places,)*), #output>),
            quote!(call(#group, (#(#names,)*): (#(#places,)*)) -> #out { #lowered }),
        )
    };
    Ok(quote! {
        use ::swathe::__private::lanes as __l;

        #[diagnostic::do_not_recommend]
        impl<#(#declared),*> __l::#header for #owner where #(#clauses),* {
            #[inline(always)]
            fn #function
        }
    })
}

/// Whether the crate that is being compiled checks for overflow, which stable Rust has no `cfg` for. A macro runs inside
/// rustc, so it has the same arguments.
fn checks_overflow() -> bool {
    let mut settings = std::env::args_os().filter_map(|argument| {
        Some(
            argument
                .to_str()?
                .replace('_', "-")
                .trim_start_matches("-C")
                .strip_prefix("overflow-checks")?
                .to_owned(),
        )
    });
    settings.next_back().is_some_and(|value| ["", "=on", "=y", "=yes", "=true"].contains(&&*value))
}

/// The second body of a kernel, and the item of `KernelBody` that leads to it.
pub fn kernel(
    marker: &TokenStream,
    sig: &Signature,
    block: &Block,
    attrs: &[&Attribute],
) -> (TokenStream, TokenStream) {
    fn operand(source: TokenStream, ty: &Type) -> Operand {
        match types::peel(ty) {
            Type::Tuple(tuple) => {
                let indices = (0..).map(syn::Index::from);
                Operand::Tuple(
                    indices
                        .zip(&tuple.elems)
                        .map(|(index, ty)| operand(quote!(#source.#index), ty))
                        .collect(),
                )
            }
            // An alias may hide a reference, so only an id is copied.
            _ => Operand::place(
                body::located(ty.span(), quote!(__l::Operand::<__S>::place(&#source))),
                match types::mode(ty) {
                    Mode::Value if types::named(ty).is_none_or(|(name, _)| name != "Entity") => {
                        Mode::Shared
                    }
                    mode => mode,
                },
            ),
        }
    }

    let (patterns, written): (Vec<_>, Vec<_>) = sig.inputs.iter().map(parameter).unzip();
    let types: Vec<_> = written.iter().map(types::with_static).collect();
    let operands = written.iter().enumerate().map(|(index, ty)| {
        let index = syn::Index::from(index);
        operand(
            if types::is_shared_by_rows(ty) {
                quote!(__args.#index)
            } else {
                quote!(__data.#index)
            },
            ty,
        )
    });
    let lowered = body::lower(
        patterns.into_iter().zip(operands).collect(),
        block,
        (None, false),
        &parse_quote!(()),
    );
    let (impl_generics, _, where_clause) = sig.generics.split_for_impl();
    let (attributes, plain) =
        (attributes(&attrs.iter().copied().cloned().collect::<Vec<_>>()), checks_overflow());
    let at_parameters = |tokens| body::located(sig.paren_token.span.join(), tokens);
    let header = at_parameters(
        quote!(impl #impl_generics __l::LaneBody<(#(#types,)*)> for #marker #where_clause),
    );
    let signature = at_parameters(quote! {
        fn body<__S: __l::Vector>(
            __g: &__l::Group<__S>,
            __data: &(#(__l::Loaded<'_, __S, #types>,)*),
            __args: &(#(<#types as __l::LaneParam>::Arg<'_, __S>,)*),
        )
    });
    let body = quote! {
        #attributes
        const _: () = {
            use ::swathe::__private::lanes as __l;

            #header {
                #[inline(always)]
                #signature { let _: __l::Varying<__S, ()> = { #lowered }; }
            }
        };
    };
    // Lanes wrap where such a build has to panic.
    let item = quote! {
        const LANES: ::core::option::Option<::swathe::__private::RunTile> = if ::core::cfg!(debug_assertions) || #plain {
            ::core::option::Option::None
        } else {
            ::core::option::Option::Some(::swathe::__private::lanes::run::<Self, fn(#(#written),*), (#(#types,)*)>())
        };
    };
    (body, at_parameters(item))
}
