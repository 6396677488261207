// What Rust has and WGSL lacks. A shader gets those of these paragraphs that it calls.

// WGSL has no literal for an infinity or a NaN, and may assume that it meets neither. So these go by the bits.
fn from_bits(bits: u32) -> f32 {
    return bitcast<f32>(bits ^ span.zero);
}

fn is_nan(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u;
}

fn below_infinity(x: f32) -> bool {
    return bitcast<u32>(x) != 0x7f800000u && !is_nan(x);
}

// Keeps the driver from cancelling a large term that is added only to round.
fn rounded(x: f32) -> f32 {
    return from_bits(bitcast<u32>(x));
}

// The hash that `Random` is made of.
fn scramble(x: u32) -> u32 {
    let a = (x ^ (x >> 16u)) * 0x7feb352du;
    let b = (a ^ (a >> 15u)) * 0x846ca68bu;
    return b ^ (b >> 16u);
}

// As in Rust, a cast saturates and takes NaN to zero.
fn to_i32(x: f32) -> i32 {
    return select(select(i32(x), 0x7fffffff, x >= 2147483648.0), 0, is_nan(x));
}

fn to_u32(x: f32) -> u32 {
    return select(select(u32(x), 0xffffffffu, x >= 4294967296.0), 0u, is_nan(x));
}

fn to_u64(x: f32) -> vec2u {
    if is_nan(x) || x < 4294967296.0 {
        return vec2u(to_u32(x), 0u);
    }
    let digits = (bitcast<u32>(x) & 0x7fffffu) | 0x800000u;
    let shift = (bitcast<u32>(x) >> 23u) - 150u;
    if shift > 40u {
        return vec2u(0xffffffffu);
    }
    return select(vec2u(digits << shift, digits >> (32u - shift)), vec2u(0u, digits << (shift - 32u)), shift >= 32u);
}

fn to_i64(x: f32) -> vec2u {
    let size = to_u64(abs(x));
    if size.y >= 0x80000000u {
        return select(vec2u(0xffffffffu, 0x7fffffffu), vec2u(0u, 0x80000000u), x < 0.0);
    }
    return select(size, sub_64(vec2u(), size), x < 0.0);
}

fn from_u64(a: vec2u) -> f32 {
    if a.y == 0u {
        return f32(a.x);
    }
    // The top 32 bits, whose lowest says whether any below are set, so that it rounds once.
    let spare = countLeadingZeros(a.y);
    let top = (a.y << spare) | ((a.x >> 1u) >> (31u - spare)) | u32((a.x << spare) != 0u);
    return f32(top) * bitcast<f32>((159u - spare) << 23u);
}

fn from_i64(a: vec2u) -> f32 {
    return select(from_u64(a), -from_u64(sub_64(vec2u(), a)), a.y >= 0x80000000u);
}

fn mul_high(a: u32, b: u32) -> u32 {
    let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let other = (a & 0xffffu) * (b >> 16u) + (middle & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (other >> 16u);
}

// An integer of 64 bits is a `vec2u`, with its low half first.
fn add_64(a: vec2u, b: vec2u) -> vec2u {
    return a + b + vec2u(0u, u32(a.x + b.x < a.x));
}

fn sub_64(a: vec2u, b: vec2u) -> vec2u {
    return a - b - vec2u(0u, u32(a.x < b.x));
}

fn mul_64(a: vec2u, b: vec2u) -> vec2u {
    return vec2u(a.x * b.x, mul_high(a.x, b.x) + a.x * b.y + a.y * b.x);
}

fn below_64(a: vec2u, b: vec2u) -> bool {
    return a.y < b.y || (a.y == b.y && a.x < b.x);
}

fn div_64(a: vec2u, b: vec2u) -> vec2u {
    if (a.y | b.y) == 0u {
        return vec2u(a.x / b.x, 0u);
    }
    // Long division. The dividend leaves `whole` at the top as the quotient enters at the bottom.
    var whole = a;
    var rest = vec2u();
    for (var bit = 0u; bit < 64u; bit++) {
        rest = add_64(rest, rest) | vec2u(whole.y >> 31u, 0u);
        whole = add_64(whole, whole);
        if !below_64(rest, b) {
            rest = sub_64(rest, b);
            whole.x |= 1u;
        }
    }
    return whole;
}

fn rem_64(a: vec2u, b: vec2u) -> vec2u {
    return sub_64(a, mul_64(div_64(a, b), b));
}

fn sqrt_64(a: vec2u) -> vec2u {
    var root = 0u;
    for (var bit = 0x80000000u; bit != 0u; bit >>= 1u) {
        let more = root | bit;
        root = select(more, root, below_64(a, vec2u(more * more, mul_high(more, more))));
    }
    return vec2u(root, 0u);
}

// WGSL's `%` rounds the quotient, and so can be out by the whole divisor. This divides the digits, eight bits at a time.
fn remainder(x: f32, y: f32) -> f32 {
    let sizes = bitcast<vec2u>(vec2f(x, y)) & vec2u(0x7fffffffu);
    if sizes.x >= 0x7f800000u || sizes.y > 0x7f800000u || sizes.y < 0x800000u {
        return from_bits(0x7fc00000u);
    }
    if sizes.x < sizes.y {
        return x;
    }
    let digits = (sizes & vec2u(0x7fffffu)) | vec2u(0x800000u);
    var rest = digits.x % digits.y;
    for (var left = (sizes.x >> 23u) - (sizes.y >> 23u); left != 0u; left -= min(left, 8u)) {
        rest = (rest << min(left, 8u)) % digits.y;
    }
    let size = rounded(f32(rest) * 1.1920929e-7f) * bitcast<f32>(sizes.y & 0x7f800000u);
    return bitcast<f32>(bitcast<u32>(size) | (bitcast<u32>(x) & 0x80000000u));
}

fn log10(x: f32) -> f32 {
    return log2(x) * 0.30103;
}

fn cbrt(x: f32) -> f32 {
    return sign(x) * powf(abs(x), 0.33333334);
}

fn hypot(x: f32, y: f32) -> f32 {
    let most = max(abs(x), abs(y));
    return select(most * length(vec2f(x, y) / most), 0.0, most == 0.0);
}

fn midpoint(x: f32, y: f32) -> f32 {
    return 0.5 * x + 0.5 * y;
}

// WGSL leaves `atan2` open on the axes, and `pow` for a base that is not positive.
fn angle_of(y: f32, x: f32) -> f32 {
    var angle = select(select(atan2(abs(y), x), 1.5707964, x == 0.0), 0.0, y == 0.0);
    angle = select(angle, 3.1415927, y == 0.0 && bitcast<i32>(x) < 0);
    return select(angle, -angle, bitcast<i32>(y) < 0);
}

// A driver's own forms of these two may be good to only four digits.
fn arc_sine(x: f32) -> f32 {
    return angle_of(x, sqrt((1.0 - x) * (1.0 + x)));
}

fn arc_cosine(x: f32) -> f32 {
    return angle_of(sqrt((1.0 - x) * (1.0 + x)), x);
}

fn powf(x: f32, y: f32) -> f32 {
    let of_zero = select(select(0.0, from_bits(0x7f800000u), y < 0.0), 1.0, y == 0.0);
    let size = select(pow(abs(x), y), of_zero, x == 0.0);
    let negative = select(select(size, -size, fract(0.5 * y) == 0.5), from_bits(0x7fc00000u), fract(y) != 0.0);
    return select(size, negative, x < 0.0);
}

fn powi(x: f32, exponent: i32) -> f32 {
    var power = 1.0;
    var square = x;
    for (var left = u32(abs(exponent)); left != 0u; left >>= 1u) {
        power *= select(1.0, square, (left & 1u) != 0u);
        square *= square;
    }
    return select(power, 1.0 / power, exponent < 0);
}

// Room for a message, after its row and its site. It is 0 if there is none.
fn claim(site: u32, words: u32) -> u32 {
    if atomicLoad(&output[0]) < span.room {
        let at = atomicAdd(&output[0], words + 2u);
        if at < span.room {
            atomicStore(&output[span.messages + at], span.first * 256u + row);
            atomicStore(&output[span.messages + at + 1u], site);
            return span.messages + at + 2u;
        }
    }
    is_full = true;
    return 0u;
}

// These add up a block as the CPU does, by folding its upper half onto the lower. The sum is that of the first thread.
fn sum_f32(term: f32) -> u32 {
    var sum = term;
    for (var half = 128u; half != 0u; half >>= 1u) {
        sum += bitcast<f32>(partner(vec2u(bitcast<u32>(sum)), half).x);
    }
    return bitcast<u32>(sum);
}

fn sum_64(term: vec2u) -> vec2u {
    var sum = term;
    for (var half = 128u; half != 0u; half >>= 1u) {
        sum = add_64(sum, partner(sum, half));
    }
    return sum;
}

var<workgroup> terms: array<vec2u, 256>;
fn partner(own: vec2u, half: u32) -> vec2u {
    workgroupBarrier();
    terms[row & 255u] = own;
    workgroupBarrier();
    return terms[(row ^ half) & 255u];
}

// Mesa's software adapter ends every loop in silence, once a thread has gone round 65,535 times. This one shows if it has.
fn loops_are_cut_short() -> bool {
    var rounds = 0u;
    for (; rounds < 3u + span.zero; rounds++) {}
    return rounds < 3u;
}
