//! Values whose types are only known at run time.
//!
//! Every type that derives `Reflect` can be written as bytes, and a schema says how to read those as
//! a [`Value`]. Editing by name, files and migrations all go through those two steps.

mod bytes;
mod containers;
mod data;
mod fit;
mod notation;
mod schema;
mod value;

pub use bytes::*;
pub use data::*;
pub use fit::*;
pub use notation::*;
pub use schema::*;
pub use value::*;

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
