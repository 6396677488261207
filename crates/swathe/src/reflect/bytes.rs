//! Writes and reads the bytes of values. They are the same on every platform.
//!
//! Numbers are little-endian. Lengths and variant numbers are varints, of seven bits a byte. An item of a list
//! takes at least one byte, so no list is longer than its input.

/// How deeply lists and boxes may nest.
pub const MAX_DEPTH: usize = 100;

/// Why some bytes or a value could not be used. The caller adds what they were for.
pub type Fault = String;

#[derive(Default)]
#[allow(missing_docs)]
pub struct Encoder {
    pub(crate) bytes: Vec<u8>,
    depth: usize,
    /// Whether something was left out, because it was nested too deeply.
    pub(crate) too_deep: bool,
}

#[allow(missing_docs)]
impl Encoder {
    #[inline]
    pub fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        let mut left = count as u64;
        while left >= 0x80 {
            self.bytes.push(left as u8 | 0x80);
            left >>= 7;
        }
        self.bytes.push(left as u8);
    }

    pub fn text(&mut self, text: &str) {
        self.count(text.len());
        self.put(text.as_bytes());
    }

    /// Writes an item of a list, or the contents of a box.
    #[inline]
    pub fn item(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        self.too_deep |= self.depth == MAX_DEPTH;
        if !self.too_deep {
            self.depth += 1;
            write(self);
            self.depth -= 1;
        }
        if self.bytes.len() == start {
            self.bytes.push(0);
        }
    }
}

#[allow(missing_docs)]
pub struct Decoder<'a> {
    pub(crate) left: &'a [u8],
    depth: usize,
    /// The bytes of memory that the decoded values may still take.
    pub(crate) budget: usize,
}

#[allow(missing_docs)]
impl<'a> Decoder<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { left: bytes, depth: 0, budget: usize::MAX }
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.left.split_off(..len).ok_or_else(|| "the data ends too soon".into())
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        Ok(self.take(N)?.try_into().expect("it has that length"))
    }

    pub fn count(&mut self) -> Result<usize, Fault> {
        let mut count = 0u128;
        for shift in (0..70).step_by(7) {
            let [byte] = self.array()?;
            count |= u128::from(byte & 0x7f) << shift;
            if let (..0x80, Ok(count)) = (byte, count.try_into()) {
                return Ok(count);
            }
        }
        Err("a count is too large".into())
    }

    /// The length of a list whose items each take `size` bytes of memory.
    pub fn len(&mut self, size: usize) -> Result<usize, Fault> {
        let len = self.count()?;
        if len > self.left.len() {
            return Err("a list is longer than the data".into());
        }
        self.spend(len.saturating_mul(size)).map(|()| len)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        let left = self.budget.checked_sub(bytes);
        self.budget = left.ok_or(
            "it would take memory out of proportion to its size; see `Migrations::allowance`",
        )?;
        Ok(())
    }

    pub fn text(&mut self) -> Result<&'a str, Fault> {
        let len = self.len(1)?;
        str::from_utf8(self.take(len)?).map_err(|_| "some text is not UTF-8".into())
    }

    /// The counterpart of [`Encoder::item`].
    #[inline]
    pub fn item<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep());
        }
        let start = self.left.len();
        self.depth += 1;
        let item = read(self)?;
        self.depth -= 1;
        self.take(usize::from(self.left.len() == start)).map(|_| item)
    }

    pub fn no_variant<T>(number: usize) -> Result<T, Fault> {
        Err(format!("an enum has no variant number {number}"))
    }
}

pub fn too_deep() -> Fault {
    format!("lists and boxes are nested more than {MAX_DEPTH} deep")
}
