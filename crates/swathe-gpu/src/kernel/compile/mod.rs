//! Turns recorded kernels into WGSL.
//!
//! [`Compiled`] has a function for each kernel of a fused group, and all that those read. A [`Shader`] puts some of them together for one kind
//! of table.

mod forms;
mod function;
mod group;
mod names;
mod placement;
mod shader;
mod structure;
mod text;
mod usage;

pub use group::{Compiled, Member, Searched};
pub use shader::{Binding, HEADER, SPAN, Shader, Signature};
