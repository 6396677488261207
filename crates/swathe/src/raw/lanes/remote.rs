//! Places that exist only on a device, as a recorded body sees them.
//!
//! A body is recorded with no world. So a place in a resource is kept as the *path* of fields and items that leads to it, and each
//! load from one becomes an [`Input`]. Before each run, the CPU follows the path through the real resource, and sends what it finds.
//! Only what a kernel reads is sent, and the resource may own anything else.
//!
//! A path through a list leads to a value for each of its items. Those are numbered in order, through all the lists on the way.

use std::any::TypeId;
use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute};

use super::{Lane, Outline, Sequence, Varying, node, nodes, rewrite, store, vector, writable};
use crate::program::{self, Node, Op, Recorder, Type, Word};
use crate::raw::cpu::{Handle, Vector};

/// A shared reference of any type, with that type but for its lifetimes.
#[derive(Clone, Copy)]
struct Reference(MaybeUninit<[usize; 2]>, TypeId);

impl Reference {
    #[inline]
    fn new<T: ?Sized>(value: &T) -> Self {
        const { assert!(size_of::<&T>() <= size_of::<[usize; 2]>()) };
        let mut bits = MaybeUninit::<[usize; 2]>::uninit();
        // SAFETY: there is aligned room for a reference.
        unsafe { bits.as_mut_ptr().cast::<&T>().write(value) };
        Self(bits, typeid::of::<T>())
    }

    /// # Safety
    /// What it was made from is still borrowed for `'a`. The assertion does not see lifetimes, so whoever gets the result
    /// has to be indifferent to those in `T`.
    #[inline]
    unsafe fn get<'a, T: ?Sized>(self) -> &'a T {
        assert!(self.1 == typeid::of::<T>(), "a path meets the types that it was recorded with");
        // SAFETY: it was made from a `&T` up to lifetimes, which is still valid.
        unsafe { self.0.as_ptr().cast::<&T>().read() }
    }
}

/// A function pointer of any type.
type Erased = fn();
/// Receives a value, or `None` for one whose enum is of another variant.
type Visit<'a> = &'a mut dyn FnMut(Option<Reference>);

/// Each `unsafe fn` here needs a reference that is valid during the call, and the function that it was stored with.
#[derive(Clone, Copy)]
enum Step {
    Field(unsafe fn(Reference, Erased) -> Option<Reference>, Erased),
    /// With the length of an array.
    Items(unsafe fn(Reference, Visit), usize),
}

/// What is read at the end of a path.
#[derive(Clone, Copy)]
enum Leaf {
    Value(unsafe fn(Reference, &mut [u32])),
    Is(unsafe fn(Reference, Erased) -> bool, Erased),
    /// The number of the first item of a list, and its length.
    Extent(unsafe fn(Reference) -> usize),
}

/// # Safety
/// The reference is valid during the call.
unsafe fn follow(steps: &[Step], value: Option<Reference>, visit: Visit) {
    // SAFETY: each step gets its own function, and gives references into what it was given.
    unsafe {
        match (steps, value) {
            ([], _) => visit(value),
            ([Step::Field(call, get), rest @ ..], _) => {
                follow(rest, value.and_then(|value| call(value, *get)), visit)
            }
            ([Step::Items(each, _), rest @ ..], Some(list)) => {
                each(list, &mut |item| follow(rest, item, visit))
            }
            ([Step::Items(_, len), rest @ ..], None) => {
                (0..*len).for_each(|_| follow(rest, None, visit))
            }
        }
    }
}

/// Values that a kernel reads from the CPU's memory.
#[derive(Clone)]
pub struct Input {
    /// Those of one value. What is missing is zeros.
    pub words: Vec<Word>,
    /// Whether there is a list on its path, so that it has any number of values.
    pub is_list: bool,
    /// The words, if it is in a constant.
    pub constant: Vec<u32>,
    parameter: Option<usize>,
    key: Vec<u64>,
    steps: Vec<Step>,
    leaf: Leaf,
}

impl Input {
    /// The parameter that it is in, unless it is in a constant.
    pub fn parameter(&self) -> Option<usize> {
        self.parameter
    }

    /// Appends its words, from the value of its parameter.
    ///
    /// # Panics
    /// If it was recorded with another type.
    pub(crate) fn encode<T: ?Sized>(&self, root: &T, out: &mut Vec<u32>) {
        assert!(self.parameter.is_some(), "a constant is read once, while it is borrowed");
        // SAFETY: `root` is borrowed. Its lifetimes may differ from the recorded ones. But the getters on the path come from a
        // kernel's body, which is generic over the lifetimes of its parameters, and the items of a `Sequence` are `'static`.
        unsafe { self.encode_from(Reference::new(root), out) }
    }

    /// # Safety
    /// The reference is valid during the call.
    unsafe fn encode_from(&self, root: Reference, out: &mut Vec<u32>) {
        let mut items = 0u32;
        let mut visit = |value: Option<Reference>| {
            let at = out.len();
            out.resize(at + self.words.len(), 0);
            let (Some(value), words) = (value, &mut out[at..]) else { return };
            // SAFETY: the value lies in the root, and each leaf gets its own function.
            unsafe {
                match self.leaf {
                    Leaf::Value(encode) => encode(value, words),
                    Leaf::Is(call, is) => words[0] = call(value, is).into(),
                    Leaf::Extent(len) => {
                        let len = len(value).min(u32::MAX as usize) as u32;
                        (words[0], words[1], items) = (items, len, items.wrapping_add(len));
                    }
                }
            }
        };
        // SAFETY: the caller's promise is the same.
        unsafe { follow(&self.steps, Some(root), &mut visit) }
    }
}

#[derive(Clone, Copy)]
enum Root {
    Parameter(usize),
    /// It is borrowed for as long as a `Remote` leads to it.
    Constant(Reference),
}

#[derive(Clone)]
struct Path {
    root: Root,
    steps: Vec<Step>,
    /// Tells it from the other paths of its root.
    key: Vec<u64>,
    name: String,
    /// Which of its values is meant, if there is a list on it.
    item: Option<Node>,
}

#[derive(Clone)]
enum Spot {
    Memory(Path),
    /// Registers, or at an index that is not constant a choice of them. Each has the condition that it is the one.
    Registers(Vec<(Node, Vec<Node>)>),
    /// An `Option` of a reference: the condition that it is `Some`, and where that leads.
    Optional(Node, Box<Spot>),
}

#[derive(Default)]
struct Remotes {
    /// Tells this recording from the thread's others.
    serial: u32,
    spots: Vec<Spot>,
    inputs: Vec<Input>,
}

thread_local! {
    static REMOTES: RefCell<Remotes> = RefCell::default();
    static RECORDINGS: Cell<u32> = const { Cell::new(0) };
}

/// Runs a body that is being recorded, and returns its inputs.
pub(crate) fn with_remotes(body: impl FnOnce()) -> Vec<Input> {
    RECORDINGS.set(RECORDINGS.get().checked_add(1).expect("too many recordings"));
    let fresh = Remotes { serial: RECORDINGS.get(), ..Remotes::default() };
    program::installed(&REMOTES, fresh, body).inputs
}

impl Spot {
    fn keep(self) -> u64 {
        REMOTES.with_borrow_mut(|remotes| {
            remotes.spots.push(self);
            u64::from(remotes.serial) << 32
                | u64::from(u32::try_from(remotes.spots.len()).expect("too many places"))
        })
    }

    fn of(handle: u64) -> Self {
        REMOTES.with_borrow(|remotes| {
            assert!(handle >> 32 == remotes.serial.into(), "the place is of another recording");
            remotes.spots[handle as u32 as usize - 1].clone()
        })
    }

    fn field(self, (name, key): (&str, u64), (start, len): (usize, usize), step: Step) -> Self {
        match self {
            Self::Memory(mut path) => {
                path.steps.push(step);
                path.key.push(key);
                path.name += &if name.is_empty() { String::new() } else { format!("_{name}") };
                Self::Memory(path)
            }
            Self::Registers(choices) => Self::Registers(
                choices
                    .into_iter()
                    .map(|(test, words)| (test, words[start..start + len].to_vec()))
                    .collect(),
            ),
            Self::Optional(_, inner) => *inner,
        }
    }
}

impl Path {
    /// Records a read. Reads with one `kind` of one path are one input.
    ///
    /// # Safety
    /// A `Remote` leads to it.
    unsafe fn read(&self, kind: u64, words: Vec<Word>, leaf: Leaf) -> Vec<Node> {
        let (key, steps) = ([&self.key[..], &[kind]].concat(), self.steps.clone());
        let (types, is_list) =
            (words.iter().map(|word| word.ty).collect::<Vec<_>>(), self.item.is_some());
        let mut new =
            Input { words, is_list, parameter: None, constant: Vec::new(), key, steps, leaf };
        match self.root {
            Root::Parameter(parameter) => new.parameter = Some(parameter),
            Root::Constant(root) => {
                let mut constant = Vec::new();
                // SAFETY: the `Remote` keeps the constant borrowed.
                unsafe { new.encode_from(root, &mut constant) };
                new.constant = constant;
            }
        }
        let input = REMOTES.with_borrow_mut(|Remotes { inputs, .. }| {
            let is_same = |old: &Input| {
                (old.parameter, &old.key, &old.constant) == (new.parameter, &new.key, &new.constant)
                    && old.words.iter().map(|word| word.ty).eq(types.iter().copied())
            };
            inputs.iter().position(is_same).unwrap_or_else(|| {
                inputs.push(new);
                inputs.len() - 1
            })
        });
        let each = |(word, ty)| {
            program::with(|recorder| {
                recorder.program.graph.intern(Op::Input { input, word }, ty, self.item.as_slice())
            })
        };
        types.into_iter().enumerate().map(each).collect()
    }

    fn word(&self, end: &str, ty: Type) -> Word {
        Word { name: format!("{}_{end}", self.name), ty, variants: &[] }
    }
}

/// The word at one place in whichever choice holds.
fn chosen(recorder: &mut Recorder, choices: &[(Node, Vec<Node>)], at: usize) -> Node {
    let Some(((_, last), others)) = choices.split_last() else { return Node::ZERO };
    let last = recorder.value(last[at]);
    others
        .iter()
        .rfold(last, |rest, (test, words)| recorder.apply(Op::Select, &[*test, words[at], rest]))
}

/// Where a `T` is on a device. For a vector that computes it is empty, and a place then has its own address.
pub struct Remote<'a, S: Vector, T: ?Sized>(S::Handle, PhantomData<(&'a (), *mut T)>);

impl<S: Vector, T: ?Sized> Clone for Remote<'_, S, T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<S: Vector, T: ?Sized> Copy for Remote<'_, S, T> {}

impl<'a, S: Vector, T: ?Sized> Remote<'a, S, T> {
    /// Nowhere.
    pub const NONE: Self = Self(S::Handle::NONE, PhantomData);

    /// Whether it leads somewhere.
    #[inline(always)]
    pub fn is_some(self) -> bool {
        self.0.bits() != 0
    }

    fn new(spot: Spot) -> Self {
        Self(S::Handle::new(spot.keep()), PhantomData)
    }

    fn spot(self) -> Spot {
        Spot::of(self.0.bits())
    }

    fn root(root: Root, name: &str) -> Self {
        Self::new(Spot::Memory(Path {
            root,
            steps: Vec::new(),
            key: Vec::new(),
            name: name.into(),
            item: None,
        }))
    }

    /// The value of a kernel's parameter.
    pub(crate) fn of_parameter(parameter: usize, name: &str) -> Self {
        Self::root(Root::Parameter(parameter), name)
    }

    /// A constant or a `static`.
    pub(crate) fn of_constant(value: &'a T) -> Self {
        Self::root(Root::Constant(Reference::new(value)), "constant")
    }

    /// A value in registers.
    pub(crate) fn of_registers(words: &[Cell<S>]) -> Self {
        Self::new(Spot::Registers(vec![(Node::ONES, nodes(words))]))
    }

    /// A value that has no words, or that no lane gets to.
    pub(crate) fn nowhere() -> Self {
        Self::new(Spot::Registers(Vec::new()))
    }

    /// The parameter that it is the whole of.
    pub(crate) fn parameter(self) -> Option<usize> {
        match self.is_some().then(|| self.spot())? {
            Spot::Memory(Path { root: Root::Parameter(parameter), steps, .. })
                if steps.is_empty() =>
            {
                Some(parameter)
            }
            _ => None,
        }
    }

    /// A `W` whose one field is this place, in the lanes where it is `present`.
    pub(crate) fn optional<W>(self, present: S) -> Remote<'a, S, W> {
        Remote::new(Spot::Optional(node(present), self.spot().into()))
    }

    /// A field. It has a name and a key, and in registers it is some words.
    #[inline(never)]
    pub(crate) fn field<F>(
        self,
        name: (&str, u64),
        words: (usize, usize),
        get: fn(&T) -> Option<&F>,
    ) -> Remote<'a, S, F> {
        /// # Safety
        /// As `Step` says.
        unsafe fn call<T: ?Sized, F>(value: Reference, get: Erased) -> Option<Reference> {
            // SAFETY: `get` is erased from this type below, and the reference is valid.
            unsafe {
                transmute::<Erased, fn(&T) -> Option<&F>>(get)(value.get()).map(Reference::new)
            }
        }
        // SAFETY: both are function pointers, and it is only called as what it was.
        let get = unsafe { transmute::<fn(&T) -> Option<&F>, Erased>(get) };
        Remote::new(self.spot().field(name, words, Step::Field(call::<T, F>, get)))
    }

    /// The lanes in which an enum is of the variant with this number, which `is` recognises.
    #[inline(never)]
    pub(crate) fn is(self, number: u32, is: fn(&T) -> bool) -> S {
        /// # Safety
        /// As `Step` says.
        unsafe fn call<T: ?Sized>(value: Reference, is: Erased) -> bool {
            // SAFETY: `is` is erased from this type below, and the reference is valid.
            unsafe { transmute::<Erased, fn(&T) -> bool>(is)(value.get()) }
        }
        match self.spot() {
            Spot::Memory(path) => {
                // SAFETY: both are function pointers, and it is only called as what it was. `self` leads to the path.
                vector(unsafe {
                    let leaf = Leaf::Is(call::<T>, transmute::<fn(&T) -> bool, Erased>(is));
                    path.read(
                        2 + u64::from(number),
                        vec![path.word(&format!("is_{number}"), Type::Bool)],
                        leaf,
                    )[0]
                })
            }
            Spot::Registers(choices) => {
                vector::<S>(program::with(|recorder| chosen(recorder, &choices, 0)))
                    .equal(S::splat(number))
            }
            Spot::Optional(present, _) if number == 1 => vector(present),
            Spot::Optional(present, _) => vector::<S>(present).not(),
        }
    }

    /// Makes sure that a write to it lasts.
    #[inline(never)]
    pub(crate) fn writable(self) -> Self {
        let Spot::Registers(mut choices) = self.spot() else { return self };
        for word in choices.iter_mut().flat_map(|choice| &mut choice.1) {
            *word = program::with(|recorder| writable(recorder, *word));
        }
        Self::new(Spot::Registers(choices))
    }
}

impl<S: Vector, T: Lane> Remote<'_, S, T> {
    /// Records a read of it.
    #[inline(never)]
    pub(crate) fn load(self) -> Varying<S, T> {
        let value = Varying::zero();
        match self.spot() {
            Spot::Memory(path) => {
                // SAFETY: as `Step` says.
                let leaf = Leaf::Value(|value, words| unsafe { value.get::<T>() }.encode(words, 0));
                // SAFETY: `self` leads to the path.
                let words = unsafe { path.read(0, Outline::of::<T>().words(&path.name), leaf) };
                rewrite(value.words(), &mut |_, at, _| words[at]);
            }
            Spot::Registers(choices) => {
                rewrite(value.words(), &mut |recorder, at, _| chosen(recorder, &choices, at))
            }
            Spot::Optional(..) => unreachable!("lanes cannot hold a reference"),
        }
        value
    }

    /// Records a write to it in the live lanes.
    #[inline(never)]
    pub(crate) fn store(self, value: Varying<S, T>) {
        let Spot::Registers(choices) = self.spot() else {
            unreachable!("the plain body cannot write here either")
        };
        let (outline, value) = (Outline::of::<T>(), nodes(value.loaded().words()));
        for (test, mut words) in choices {
            program::with(|recorder| store(recorder, &outline, &mut words, test, &value));
        }
    }
}

impl<'a, S: Vector, Q: Sequence + ?Sized> Remote<'a, S, Q> {
    /// The number of its first item among all those of its path, and its length.
    #[inline(never)]
    pub(crate) fn extent(self) -> [S; 2] {
        let len = S::splat(Q::LEN as u32);
        match self.spot() {
            Spot::Memory(path) if Q::LEN == 0 => {
                // SAFETY: as `Step` says.
                let leaf = Leaf::Extent(|list| unsafe { list.get::<Q>() }.items().len());
                // SAFETY: `self` leads to the path.
                let words = unsafe {
                    path.read(1, ["start", "len"].map(|end| path.word(end, Type::U32)).into(), leaf)
                };
                [vector(path.item.map_or(Node::ZERO, |_| words[0])), vector(words[1])]
            }
            Spot::Memory(Path { item: Some(item), .. }) => [vector::<S>(item).mul(len), len],
            _ => [S::splat(0), len],
        }
    }

    /// An item. If the index is out of range, it is any other.
    #[inline(never)]
    pub(crate) fn item(self, index: S) -> Remote<'a, S, Q::Item> {
        Remote::new(match self.spot() {
            Spot::Memory(mut path) => {
                let each: unsafe fn(Reference, Visit) = |list, visit| {
                    // SAFETY: as `Step` says.
                    unsafe { list.get::<Q>() }
                        .items()
                        .iter()
                        .for_each(|item| visit(Some(Reference::new(item))))
                };
                path.item = Some(node(self.extent()[0].add(index)));
                path.steps.push(Step::Items(each, Q::LEN));
                path.key.push(0);
                Spot::Memory(path)
            }
            Spot::Registers(choices) => {
                let items = choices.iter().flat_map(|(test, words)| {
                    let size = words.len() / Q::LEN.max(1);
                    (0..Q::LEN).map(move |at| {
                        let test = vector::<S>(*test).and(index.equal(S::splat(at as u32)));
                        (node(test), words[at * size..][..size].to_vec())
                    })
                });
                Spot::Registers(items.filter(|item| item.0 != Node::ZERO).collect())
            }
            Spot::Optional(..) => unreachable!("an `Option` is no sequence"),
        })
    }
}
