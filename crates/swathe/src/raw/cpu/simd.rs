//! Finds out which vector instructions the CPU has, and runs code that is compiled for them.

use std::fmt;

/// A set of vector instructions. Code gives the same bits at every level.
///
/// ```
/// use swathe::Simd;
///
/// let mut values = [1.0f32; 1000];
/// Simd::widest().run(
///     #[inline(always)]
///     || values.iter_mut().for_each(|value| *value *= 2.0),
/// );
/// assert_eq!(values, [2.0; 1000]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Simd {
    /// Whatever the program was compiled for: by default SSE2 on x86-64, and NEON on aarch64.
    Baseline,
    /// 256 bits: AVX2, with FMA, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// 512 bits: all of `Avx2`, and AVX-512 F, BW, DQ and VL.
    Avx512,
}

/// Compiles a function for a level. It may only be called if [`Simd::is_supported`].
#[doc(hidden)]
#[macro_export]
macro_rules! __compiled_for {
    (Baseline $function:item) => {
        $function
    };
    (Avx2 $function:item) => {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        $function
    };
    (Avx512 $function:item) => {
        #[target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
        $function
    };
}

impl Simd {
    /// The widest level that this CPU can run.
    #[inline]
    pub fn widest() -> Self {
        static WIDEST: std::sync::OnceLock<Simd> = std::sync::OnceLock::new();
        *WIDEST.get_or_init(Self::detect)
    }

    fn detect() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)+) => { $(is_x86_feature_detected!($feature))&&+ };
            }
            if has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt") {
                let wide = has!("avx512f" "avx512bw" "avx512dq" "avx512vl" "f16c");
                return if wide { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }

    /// Whether this CPU can run the level.
    #[inline]
    pub fn is_supported(self) -> bool {
        self <= Self::widest()
    }

    /// The levels that this CPU can run, narrowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|level| level.is_supported())
    }

    /// Calls `work` from a function compiled for this level, or for the widest one below it that
    /// the CPU has. Only code that is inlined gains, so mark the closure `#[inline(always)]`.
    #[inline]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        {
            __compiled_for!(Avx2 fn avx2<R>(work: impl FnOnce() -> R) -> R { work() });
            __compiled_for!(Avx512 fn avx512<R>(work: impl FnOnce() -> R) -> R { work() });
            match self.min(Self::widest()) {
                // SAFETY: the level is no wider than the CPU's.
                Self::Avx512 => return unsafe { avx512(work) },
                // SAFETY: the level is no wider than the CPU's.
                Self::Avx2 => return unsafe { avx2(work) },
                Self::Baseline => {}
            }
        }
        work()
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

/// Starts to fetch the cache line of an address. It is only a hint, so any address will do.
#[inline(always)]
pub fn prefetch_line(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch(std::ptr::without_provenance(address), _MM_HINT_T1);
    }
    _ = address;
}
