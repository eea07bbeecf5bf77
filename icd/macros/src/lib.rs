//! The attribute that gives a Rust function its C entry point.
#![forbid(unsafe_code)]

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{FnArg, GenericArgument, Ident, ItemFn, PathArguments, ReturnType, Type, parse_macro_input};

/// `#[entry_point(clName, ...)]` adds, for each name, an unexported `extern "C"` function for the dispatch table and
/// an exported one that calls it.
///
/// A parameter whose type is one of the boundary's wrappers stands for one or more C parameters; any other is passed
/// as it is. The return type chooses the C convention:
///
/// | Rust | C |
/// |---|---|
/// | `Result` | returns the error code |
/// | `Result<Address>` | returns a pointer, or null |
/// | `Result<Nothing>` | returns `void` |
/// | any other `Result<T>` | returns a pointer, and takes `errcode_ret` last |
#[proc_macro_attribute]
pub fn entry_point(names: proc_macro::TokenStream, item: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let names = parse_macro_input!(names with syn::punctuated::Punctuated::<Ident, syn::Token![,]>::parse_terminated);
    let function = parse_macro_input!(item as ItemFn);
    let stubs = names.iter().map(|name| stub(name, &function));
    quote!(#[allow(clippy::too_many_arguments)] #[inline] #function #(#stubs)*).into()
}

fn stub(name: &Ident, function: &ItemFn) -> TokenStream {
    let (mut names, mut types, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    let mut context = None;
    for input in &function.sig.inputs {
        let FnArg::Typed(parameter) = input else { return quote!(compile_error!("an entry point is not a method");) };
        let (rust_type, first) = (&*parameter.ty, names.len());
        let c_types = wrapped_types(rust_type);
        types.extend(c_types.clone().unwrap_or_else(|| vec![quote!(#rust_type)]));
        names.extend((first..types.len()).map(|index| format_ident!("c{index}")));
        let (parts, label) = (&names[first..], &parameter.pat);
        let argument = match c_types {
            Some(_) => quote!(<#rust_type>::from_c(stringify!(#label), #(#parts),*)),
            None => quote!(#(#parts)*),
        };
        if split(rust_type).0 == "Handle" {
            context.get_or_insert_with(|| quote!(Some(#argument.of_any_kind())));
        }
        arguments.push(argument);
    }

    let context = context.unwrap_or(quote!(None));
    let returned = match &function.sig.output {
        ReturnType::Type(_, result) => split(result).1.map(|value| split(value).0),
        ReturnType::Default => None,
    };
    let (c_result, convert) = match returned.as_deref() {
        None => (quote!(-> i32), quote!(crate::boundary::status(result))),
        Some("Address") => (quote!(-> *mut ::std::ffi::c_void), quote!(crate::boundary::address(result))),
        Some("Nothing") => (quote!(), quote!(drop(result))),
        Some(_) => {
            names.push(format_ident!("errcode_ret"));
            types.push(quote!(*mut i32));
            (quote!(-> *mut ::std::ffi::c_void), quote!(crate::boundary::created(result, errcode_ret)))
        }
    };

    let (body, text) = (&function.sig.ident, name.to_string());
    // The directive is in the function's body so that it lands in the same object file as the symbol.
    let version = symbol_version(&text).map(|version| {
        let directive = format!(".symver {text}, {text}@@@{version}");
        quote! {
            #[cfg(all(symbol_versions, not(test)))]
            unsafe { ::std::arch::asm!(#directive, options(nomem, nostack, preserves_flags)) };
        }
    });
    quote! {
        #[allow(non_snake_case, unused_unsafe, clippy::undocumented_unsafe_blocks)]
        pub unsafe extern "C" fn #name(#(#names: #types),*) #c_result {
            // The application promises that each argument is what the specification asks for.
            unsafe {
                let result = crate::boundary::call(#text, || #body(#(#arguments),*), #context);
                #convert
            }
        }

        #[allow(clippy::undocumented_unsafe_blocks)]
        const _: () = {
            #[unsafe(export_name = #text)]
            unsafe extern "C" fn exported(#(#names: #types),*) #c_result {
                #version
                unsafe { #name(#(#names),*) }
            }
        };
    }
}

/// A version script alone is not enough, because the one that rustc writes claims every exported name first.
fn symbol_version(name: &str) -> Option<&'static str> {
    let mut blocks = include_str!("../../exports.map").split('}').filter_map(|block| block.split_once('{'));
    let (heading, _) = blocks.find(|(_, names)| names.split(';').any(|listed| listed.trim() == name))?;
    heading.split_whitespace().last()
}

/// The C parameters that a wrapper stands for.
fn wrapped_types(wrapper: &Type) -> Option<Vec<TokenStream>> {
    let (name, inner) = split(wrapper);
    let pointer = quote!(*mut ::std::ffi::c_void);
    Some(match name.as_str() {
        "Handle" => vec![pointer],
        "Handles" => vec![quote!(u32), quote!(*const #pointer)],
        "In" | "Properties" => vec![quote!(*const #inner)],
        "Triple" => vec![quote!(*const usize)],
        "Text" => vec![quote!(*const ::std::ffi::c_char)],
        "Bytes" => vec![quote!(usize), quote!(*const ::std::ffi::c_void)],
        "Out" => vec![quote!(*mut #inner)],
        "OutList" => vec![quote!(u32), quote!(*mut #inner), quote!(*mut u32)],
        "Info" => vec![quote!(usize), pointer, quote!(*mut usize)],
        "Events" => vec![quote!(u32), quote!(*const #pointer), quote!(*mut #pointer)],
        "SyncPoints" => vec![quote!(u32), quote!(*const u32), quote!(*mut u32), quote!(*mut #pointer)],
        "Notify" => vec![quote!(Option<#inner>), pointer],
        _ => return None,
    })
}

/// A type's name and its first type argument.
fn split(whole: &Type) -> (String, Option<&Type>) {
    let Type::Path(path) = whole else { return Default::default() };
    let Some(last) = path.path.segments.last() else { return Default::default() };
    let argument = match &last.arguments {
        PathArguments::AngleBracketed(brackets) => brackets.args.first(),
        _ => None,
    };
    (last.ident.to_string(), if let Some(GenericArgument::Type(inner)) = argument { Some(inner) } else { None })
}
