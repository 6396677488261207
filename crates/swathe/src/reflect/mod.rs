//! Values whose types are only known at run time.
//!
//! Every type that derives `Reflect` can be written as bytes, and a schema says how to read those as
//! a [`Value`]. Editing by name, files and migrations all go through those two steps.

pub(crate) mod bytes;
pub(crate) mod containers;
pub(crate) mod data;
pub(crate) mod edit;
mod fit;
pub(crate) mod notation;
pub(crate) mod probe;
pub(crate) mod schema;
mod value;

pub(crate) use fit::Fit;
pub use notation::Notation;
pub use value::Value;

/// A hint with the known name that is most like `name`, or with the first few if none is close.
pub(crate) fn suggest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let (name, known) = (name.to_lowercase(), known.collect::<Vec<_>>());
    let distance = |other: &str| {
        let near = name.len().abs_diff(other.len()) < 16 && name.len() < 256;
        if near { strsim::osa_distance(&name, &other.to_lowercase()) } else { usize::MAX }
    };
    match known.iter().min_by_key(|other| distance(other)) {
        Some(best) if distance(best) <= name.len().div_ceil(3) => format!("did you mean `{best}`?"),
        Some(_) => {
            let more = if known.len() > 12 { " and more" } else { "" };
            format!("there are `{}`{more}", known[..known.len().min(12)].join("`, `"))
        }
        None => "there are none".into(),
    }
}
