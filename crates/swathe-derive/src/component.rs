//! `Component`: its options, and the checks that make splitting sound.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::meta::ParseNestedMeta;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Expr, Ident, Result, Token, Type};

use crate::reflect;

#[derive(Default)]
struct Options {
    storage: Option<Ident>,
    tracked: bool,
    /// The policy, and whether it is acyclic.
    relationship: Option<(TokenStream, bool)>,
    required: Vec<(Type, Option<Expr>)>,
    hooks: Vec<Expr>,
}

impl Options {
    fn read(&mut self, meta: ParseNestedMeta) -> Result<()> {
        let word = meta.path.require_ident()?;
        match &*word.to_string() {
            "split" | "sparse" if self.storage.is_some() => return Err(meta.error("a component has one storage")),
            "split" | "sparse" => self.storage = Some(word.clone()),
            "tracked" => self.tracked = true,
            "relationship" => self.relationship = Some(rules(meta)?),
            "require" => self.required.extend(list(meta, |input| {
                let ty = input.parse()?;
                Ok((ty, input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?))
            })?),
            "hooks" => self.hooks.extend(list(meta, |input| input.parse())?),
            _ => return Err(meta.error("expected `split`, `sparse`, `tracked`, `relationship`, `require`, `hooks`, `name`, `transient`, `no_ids`, `unlisted` or `via`")),
        }
        Ok(())
    }
}

fn list<T>(
    meta: ParseNestedMeta,
    item: fn(syn::parse::ParseStream) -> Result<T>,
) -> Result<Vec<T>> {
    let content;
    syn::parenthesized!(content in meta.input);
    Ok(content.parse_terminated(item, Token![,])?.into_iter().collect())
}

fn rules(meta: ParseNestedMeta) -> Result<(TokenStream, bool)> {
    let (mut policy, mut acyclic) = (None, false);
    let words = if meta.input.peek(syn::token::Paren) {
        list::<Ident>(meta, |input| input.parse())?
    } else {
        Vec::new()
    };
    for word in words {
        match (&*word.to_string(), &policy) {
            ("acyclic", _) => acyclic = true,
            ("cascade", None) => policy = Some(quote!(Cascade)),
            ("restrict", None) => policy = Some(quote!(Restrict)),
            _ => {
                return Err(syn::Error::new(
                    word.span(),
                    "expected `acyclic`, or one of `cascade` and `restrict`",
                ));
            }
        }
    }
    Ok((policy.unwrap_or(quote!(Unlink)), acyclic))
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let mut options = Options::default();
    let common = reflect::options(input, "component", |meta| options.read(meta))?;
    let Options { storage, tracked, relationship, required, hooks } = options;
    let (ident, split) = (&input.ident, storage.as_ref().is_some_and(|word| word == "split"));
    let refuse = |message| Err(syn::Error::new(ident.span(), message));
    if common.transient && (split || relationship.is_some()) {
        return refuse(
            "a transient component is stored sparse, and cannot be split or a relationship",
        );
    }
    let (storage, proof) = match split {
        true => (quote!(Split), splittable(input)?),
        false if storage.is_some() || common.transient => (quote!(Sparse), quote!()),
        false => (quote!(Whole), quote!()),
    };

    let bounds = quote!(::core::marker::Send + ::core::marker::Sync + 'static);
    let generics = reflect::bounded(input, bounds);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let implement = |name: TokenStream, items: TokenStream| {
        quote! {
            #[automatically_derived]
            impl #impl_generics #name for #ident #type_generics #where_clause { #items }
        }
    };
    let (mut items, mut others, mut declarations) = (quote!(), quote!(), quote!());
    let declaration = quote!(::swathe::react::Declaration::of(__declaration));
    if !hooks.is_empty() {
        let systems = quote!(::swathe::schedule::IntoSystems::into_systems);
        declarations.extend(quote!(#declaration.hooks(::std::vec![#(#systems(#hooks)),*]);));
    }
    if let Some((policy, acyclic)) = relationship {
        let first = match &input.data {
            Data::Struct(data) if common.via.is_none() => {
                data.fields.members().zip(&data.fields).next()
            }
            _ => None,
        };
        let Some((member, field)) =
            first.filter(|(_, field)| matches!(crate::data::is_transient(field), Ok(false)))
        else {
            return refuse(
                "a relationship is a struct whose first field is an `Entity` or a `Vec<Entity>`",
            );
        };
        let targets = quote_spanned!(field.ty.span()=> ::swathe::relation::Targets::targets);
        items = quote! {
            const RELATIONSHIP: ::core::option::Option<::swathe::relation::Rules> =
                ::core::option::Option::Some(::swathe::relation::Rules::new(::swathe::relation::Policy::#policy, #acyclic));

            #[inline]
            fn targets(&self) -> &[::swathe::Entity] { #targets(&self.#member) }
        };
        others.extend(implement(quote!(::swathe::relation::Relationship), quote!()));
    }
    for (number, (ty, value)) in required.iter().enumerate() {
        let value = value.as_ref().map_or_else(
            || quote_spanned!(ty.span()=> ::core::default::Default::default()),
            |value| quote!(#value),
        );
        others.extend(implement(
            quote!(::swathe::react::Requirement<#number>),
            quote!(type Required = #ty; fn make() -> #ty { #value }),
        ));
        declarations.extend(quote!(#declaration.require::<Self, #number>();));
    }
    let reactive = !declarations.is_empty();
    if tracked {
        others.extend(implement(quote!(::swathe::component::Tracked), quote!()));
        declarations.extend(quote!(#declaration.track::<Self>();));
    }
    let tracking = if tracked { quote!(ByEntity) } else { quote!(ByBlock) };
    let component = implement(
        quote!(::swathe::Component),
        quote! {
            type Storage = ::swathe::component::#storage;
            type Tracking = ::swathe::__private::#tracking;
            const REACTIVE: bool = #reactive;
            #items

            #[inline]
            fn declare(__declaration: &mut dyn ::core::any::Any) { #declarations }
        },
    );
    let reflect = reflect::implement(input, "component", common)?;
    Ok(quote!(#reflect #proof #component #others))
}

/// Implements `Splittable`, with code that only compiles if the type keeps that promise.
fn splittable(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let refusal =
        |reason: &str| format!("`{ident}` cannot be split: {reason}\nhelp: remove `split`");
    let refuse = |reason| Err(syn::Error::new(ident.span(), refusal(reason)));
    let mut unchanged = quote!();
    let fields: Vec<_> = match &input.data {
        Data::Enum(data) => {
            // Another macro may change the enum after this one has seen it. This compiles only if these are all its fields.
            let arms = data.variants.iter().map(|syn::Variant { ident, fields, .. }| {
                let (members, types) = (fields.members(), fields.iter().map(|field| &field.ty));
                let locals: Vec<_> = (0..fields.len()).map(|index| quote::format_ident!("__{index}")).collect();
                quote!(Self::#ident { #(#members: ref #locals),* } => {
                    #(let _: ::core::marker::PhantomData<*mut #types> = ::swathe::__private::type_of(#locals);)*
                })
            });
            unchanged = quote!(let _ = |__value: &Self| match *__value { #(#arms)* };);
            data.variants.iter().flat_map(|variant| &variant.fields).collect()
        }
        Data::Union(_) => return refuse("a union's fields overlap"),
        Data::Struct(_) if reflect::is_packed(input) => {
            return refuse("a packed struct's fields are not aligned");
        }
        Data::Struct(data) => data.fields.iter().collect(),
    };
    let checks = fields.iter().map(|syn::Field { ty, .. }| {
        quote_spanned!(ty.span()=> ::swathe::__private::split_field::<#ty>();)
    });
    let message = refusal("it has a destructor, and split values are copied in and out of storage");
    let no_drop = |ty| quote_spanned!(ident.span()=> ::core::assert!(!::core::mem::needs_drop::<#ty>(), #message));
    // An associated constant is only evaluated once it is used, so say it sooner where we can.
    let early = input.generics.params.is_empty().then(|| no_drop(quote!(#ident))).into_iter();
    let late = (!input.generics.params.is_empty()).then(|| no_drop(quote!(Self))).into_iter();
    let generics = reflect::bounded(input, quote!('static));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    Ok(quote! {
        #(const _: () = #early;)*

        #[automatically_derived]
        unsafe impl #impl_generics ::swathe::__private::Splittable for #ident #type_generics
        #where_clause
        {
            const CHECKED: () = { #unchanged #(#checks)* #(#late;)* };
        }
    })
}
