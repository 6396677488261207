//! What `swathe-gpu` needs to run marked kernels. It is not part of the API.

pub use crate::program::{
    Action, Expression, Graph, Item, Node, Op, Program, Role, Site, Statement, Type, Variable, Word,
};
pub use crate::query::cache::{Extent, Points};
pub use crate::raw::lanes::Input;
pub use crate::raw::storage::{Encoding, QueryType};
pub use crate::system::device::{
    Column, Device, DeviceKernels, DeviceStore, Grid, LookUp, Part, Recording, Source, Turn,
};
