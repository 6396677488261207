//! All the tests, as one program: each program would link rapier again.

mod bodies;
mod characters;
mod exact;
mod joints;
mod mistakes;
mod queries;
mod saves;
mod scenes;
mod support;
