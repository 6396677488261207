//! What the threads of a parallel loop can write to, as if they ran in order.

use crate::world::Queue;
use crate::{Commands, ParCommands};

/// What [`Query::par_for_each_with`](crate::Query::par_for_each_with) can write to.
///
/// | Pass | The loop gets |
/// | --- | --- |
/// | `&mut` [`Commands`] or `&mut` [`ParCommands`] | `ParCommands` |
/// | `&mut` [`EventWriter`](crate::EventWriter) | `EventWriter` |
/// | `&mut Vec<T>` | [`Appender`] |
/// | A tuple of up to 6 of those | A tuple |
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot write to `{Self}`",
    note = "pass `&mut` of `Commands`, an `EventWriter` or a `Vec`, or a tuple of those"
)]
pub trait Output: SealedOutput {
    /// What the loop gets.
    type Part<'a>;
    #[doc(hidden)]
    type Buffer: Default + Send;

    #[doc(hidden)]
    fn part(buffer: &mut Self::Buffer) -> Self::Part<'_>;
    #[doc(hidden)]
    fn merge(&mut self, buffer: Self::Buffer);
}

/// `merge` is called once for each share of the rows, which no result may depend on.
pub trait SealedOutput {}

impl<T> SealedOutput for &mut Vec<T> {}
impl SealedOutput for &mut Commands<'_> {}
impl SealedOutput for &mut ParCommands<'_> {}

/// The end of a list. What is already in it depends on the threads, so it cannot be read.
pub struct Appender<'a, T>(&'a mut Vec<T>);

impl<T> Appender<'_, T> {
    /// Adds an item.
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }
}

impl<T: Send + 'static> Output for &mut Vec<T> {
    type Part<'a> = Appender<'a, T>;
    type Buffer = Vec<T>;

    #[inline(always)]
    fn part(buffer: &mut Vec<T>) -> Appender<'_, T> {
        Appender(buffer)
    }

    fn merge(&mut self, buffer: Vec<T>) {
        self.extend(buffer);
    }
}

macro_rules! tuple {
    ($($T:ident $i:tt),+) => {
        impl<$($T),+> SealedOutput for ($($T,)+) {}

        #[diagnostic::do_not_recommend]
        impl<$($T: Output),+> Output for ($($T,)+) {
            type Part<'a> = ($($T::Part<'a>,)+);
            type Buffer = ($($T::Buffer,)+);

            #[inline(always)]
            fn part(buffer: &mut Self::Buffer) -> Self::Part<'_> {
                ($($T::part(&mut buffer.$i),)+)
            }

            fn merge(&mut self, buffer: Self::Buffer) {
                $(self.$i.merge(buffer.$i);)+
            }
        }
    };
}

for_tuples!(few tuple);

macro_rules! output {
    ($Commands:ident) => {
        impl Output for &mut $Commands<'_> {
            type Part<'a> = ParCommands<'a>;
            type Buffer = Queue;

            #[inline(always)]
            fn part(buffer: &mut Queue) -> ParCommands<'_> {
                ParCommands(buffer)
            }

            fn merge(&mut self, buffer: Queue) {
                if !buffer.is_empty() {
                    self.0.push(buffer);
                }
            }
        }
    };
}

output!(Commands);

output!(ParCommands);
