//! Goes from the flags that a vector loop has set to the rows that they stand for, with no branch for each row.

/// The places of the flags that are true, lowest first.
#[inline(always)]
pub fn true_places(flags: &[bool; 64]) -> impl Iterator<Item = usize> + use<> {
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather =
        |&eight: &[u8; 8]| u64::from_le_bytes(eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let bytes = bytemuck::must_cast_ref::<_, [[u8; 8]; 8]>(flags).iter().map(gather);
    swathe::math::set_bits(bytes.rfold(0, |bits, byte| bits << 8 | byte))
}
