//! Numbers: binary floating point in which each value has its own precision.
//!
//! Terraform's digits depend on that precision. Text is read at 512 bits, a count has 64 and the
//! result of a floating-point function has 53. An operation rounds to the larger of its operands'.

mod arithmetic;
mod text;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_int::ops::{BitTest, UnsignedAbs};

/// The largest decimal exponent of a number, positive or negative.
pub(crate) const MAX_EXPONENT: i64 = 10_000;
use dashu_int::{IBig, UBig};

const TEXT_PRECISION: u32 = 512;
const INTEGER_PRECISION: u32 = 64;
const FLOAT_PRECISION: u32 = 53;

/// Equality is the language's: two fractions are equal when they print alike.
#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    /// A whole number that its precision holds exactly. Never negative zero.
    Small {
        value: i64,
        precision: u32,
    },
    Big(Arc<Float>),
    Infinite {
        negative: bool,
    },
}

/// `mantissa * 2^exponent`, where the mantissa is odd or zero.
#[derive(Clone)]
struct Float {
    negative: bool,
    mantissa: UBig,
    exponent: isize,
    precision: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("the text is not a decimal number")]
    Syntax,
    #[error(
        "the number is beyond the number magnitude limit of 1e{MAX_EXPONENT} (or 1e-{MAX_EXPONENT})"
    )]
    Magnitude,
    #[error("the result is not a number, as with zero divided by zero or infinity less infinity")]
    Undefined,
}

impl Float {
    /// Rounds to nearest, ties to even.
    fn rounded(negative: bool, mut mantissa: UBig, mut exponent: isize, precision: u32) -> Float {
        let excess = mantissa.bit_len().saturating_sub(precision as usize);
        if excess > 0 {
            let past_half = mantissa.trailing_zeros() < Some(excess - 1);
            let round_up = mantissa.bit(excess - 1) && (past_half || mantissa.bit(excess));
            mantissa = (mantissa >> excess) + u8::from(round_up);
            exponent += excess as isize;
        }
        match mantissa.trailing_zeros() {
            Some(zeros) => Float {
                negative,
                mantissa: mantissa >> zeros,
                exponent: exponent + zeros as isize,
                precision,
            },
            None => Float {
                negative,
                mantissa,
                exponent: 0,
                precision,
            },
        }
    }

    /// `numerator / denominator * 2^exponent`, correctly rounded.
    fn ratio(
        negative: bool,
        numerator: &UBig,
        denominator: &UBig,
        exponent: isize,
        precision: u32,
    ) -> Float {
        let shift =
            (precision as usize + 2 + denominator.bit_len()).saturating_sub(numerator.bit_len());
        let scaled = numerator << shift;
        let inexact = !(&scaled % denominator).is_zero();
        // One more bit stands for the remainder, so that a quotient just past a tie rounds up.
        let mantissa = ((scaled / denominator) << 1) + u8::from(inexact);
        Float::rounded(negative, mantissa, exponent - shift as isize - 1, precision)
    }

    /// The position just above the highest bit.
    fn magnitude(&self) -> isize {
        self.exponent + self.mantissa.bit_len() as isize
    }

    /// The value in units of `2^exponent`, rounded toward zero.
    fn scaled_to(&self, exponent: isize) -> IBig {
        let shift = self.exponent - exponent;
        let size = IBig::from(if shift >= 0 {
            &self.mantissa << shift.unsigned_abs()
        } else {
            &self.mantissa >> shift.unsigned_abs()
        });
        if self.negative { -size } else { size }
    }

    fn within_limit(self) -> Result<Number, NumberError> {
        // log2(10) is a little under 3.322.
        let limit = MAX_EXPONENT as isize * 3322 / 1000 + 1;
        if self.magnitude().abs() > limit {
            Err(NumberError::Magnitude)
        } else {
            Ok(self.into_number())
        }
    }

    fn into_number(self) -> Number {
        let is_negative_zero = self.negative && self.mantissa.is_zero();
        let fits = self.exponent >= 0 && self.magnitude() <= self.precision.min(64) as isize;
        if fits
            && !is_negative_zero
            && let Ok(value) = i64::try_from(self.scaled_to(0))
        {
            return Number(Repr::Small {
                value,
                precision: self.precision,
            });
        }
        Number(Repr::Big(Arc::new(self)))
    }
}

impl Number {
    pub(crate) const ZERO: Number = Number(Repr::Small {
        value: 0,
        precision: INTEGER_PRECISION,
    });
    pub(crate) const INFINITY: Number = Number(Repr::Infinite { negative: false });
    pub(crate) const NEG_INFINITY: Number = Number(Repr::Infinite { negative: true });

    /// A number of 53 bits, or `None` for NaN.
    pub(crate) fn from_f64(value: f64) -> Option<Number> {
        let negative = value.is_sign_negative();
        if value.is_nan() {
            return None;
        }
        if value.is_infinite() {
            return Some(Number(Repr::Infinite { negative }));
        }
        let biased = (value.to_bits() >> 52) & 0x7ff;
        let fraction = value.to_bits() & ((1 << 52) - 1);
        let mantissa = if biased == 0 {
            fraction << 1
        } else {
            fraction | 1 << 52
        };
        let exponent = biased as isize - 1075;
        Some(Float::rounded(negative, mantissa.into(), exponent, FLOAT_PRECISION).into_number())
    }

    /// A whole number, held exactly with at least 64 bits.
    pub(crate) fn from_bigint(value: IBig) -> Number {
        let negative = value < IBig::ZERO;
        let size = value.unsigned_abs();
        let precision = INTEGER_PRECISION.max(size.bit_len() as u32);
        Float::rounded(negative, size, 0, precision).into_number()
    }

    /// The bits of precision.
    pub(crate) fn precision(&self) -> u32 {
        match &self.0 {
            Repr::Small { precision, .. } => *precision,
            Repr::Big(float) => float.precision,
            Repr::Infinite { .. } => FLOAT_PRECISION,
        }
    }

    /// The nearest number that has `precision` bits.
    pub(crate) fn with_precision(&self, precision: u32) -> Number {
        match self.float() {
            Some(f) => Float::rounded(f.negative, f.mantissa, f.exponent, precision).into_number(),
            None => self.clone(),
        }
    }

    pub fn is_integer(&self) -> bool {
        match &self.0 {
            Repr::Small { .. } => true,
            Repr::Big(float) => float.exponent >= 0,
            Repr::Infinite { .. } => false,
        }
    }

    pub(crate) fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    pub(crate) fn is_zero(&self) -> bool {
        self.signum() == 0
    }

    /// Whether it is below zero, which negative zero is not.
    pub fn is_negative(&self) -> bool {
        self.signum() < 0
    }

    /// Whether it is written with a minus sign, as negative zero is.
    pub(crate) fn is_sign_negative(&self) -> bool {
        match &self.0 {
            Repr::Small { value, .. } => *value < 0,
            Repr::Big(float) => float.negative,
            Repr::Infinite { negative } => *negative,
        }
    }

    /// -1, 0 or 1.
    pub(crate) fn signum(&self) -> i64 {
        match &self.0 {
            Repr::Small { value, .. } => value.signum(),
            Repr::Big(float) if float.mantissa.is_zero() => 0,
            _ if self.is_sign_negative() => -1,
            _ => 1,
        }
    }

    /// The exact value, if it is whole and fits.
    pub fn to_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Small { value, .. } => Some(*value),
            _ => self.to_bigint()?.try_into().ok(),
        }
    }

    /// The exact value, if it is whole and fits.
    pub fn to_usize(&self) -> Option<usize> {
        self.to_i64()?.try_into().ok()
    }

    /// The exact value, if it is whole.
    pub(crate) fn to_bigint(&self) -> Option<IBig> {
        self.float()
            .filter(|float| float.exponent >= 0)
            .map(|float| float.scaled_to(0))
    }

    /// The nearest `f64`, which is infinite if the number is too large.
    pub(crate) fn to_f64(&self) -> f64 {
        let size = match &self.0 {
            Repr::Small { value, .. } => return *value as f64,
            Repr::Infinite { .. } => f64::INFINITY,
            Repr::Big(float) => {
                let bits = (float.magnitude() + 1074).clamp(1, FLOAT_PRECISION as isize) as u32;
                let near = Float::rounded(false, float.mantissa.clone(), float.exponent, bits);
                // Two factors, because one power of two could overflow where the product does not.
                let exponent = near.exponent.clamp(-2000, 2000) as i32;
                near.mantissa.to_f64().value()
                    * 2f64.powi(exponent / 2)
                    * 2f64.powi(exponent - exponent / 2)
            }
        };
        if self.is_sign_negative() { -size } else { size }
    }

    /// Compares exact values. Unlike `==`, it tells apart fractions that print alike.
    pub(crate) fn compare(&self, other: &Number) -> Ordering {
        if let (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) = (&self.0, &other.0) {
            return a.cmp(b);
        }
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => {
                let unit = a.exponent.min(b.exponent);
                a.scaled_to(unit).cmp(&b.scaled_to(unit))
            }
            _ => {
                let side = |number: &Number| number.signum() * i64::from(number.is_infinite());
                side(self).cmp(&side(other))
            }
        }
    }

    /// The general form, or `None` for an infinity.
    fn float(&self) -> Option<Float> {
        match &self.0 {
            Repr::Small { value, precision } => Some(Float::rounded(
                *value < 0,
                value.unsigned_abs().into(),
                0,
                *precision,
            )),
            Repr::Big(float) => Some((**float).clone()),
            Repr::Infinite { .. } => None,
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Number) -> bool {
        if self.is_integer() || other.is_integer() || self.precision() == other.precision() {
            return self.compare(other).is_eq();
        }
        self.to_string() == other.to_string()
    }
}

impl Eq for Number {}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Number) -> Option<Ordering> {
        Some(if self == other {
            Ordering::Equal
        } else {
            self.compare(other)
        })
    }
}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self.to_i64() {
            Some(value) => value.hash(state),
            None if self.is_integer() => self.to_bigint().hash(state),
            None => self.to_string().hash(state),
        }
    }
}

impl From<i64> for Number {
    fn from(value: i64) -> Number {
        Number(Repr::Small {
            value,
            precision: INTEGER_PRECISION,
        })
    }
}

macro_rules! number_from {
    ($($source:ty),+) => {$(
        impl From<$source> for Number {
            fn from(value: $source) -> Number {
                i64::try_from(i128::from(value)).map_or_else(|_| Number::from_bigint(value.into()), Number::from)
            }
        }
    )+};
}

number_from!(i32, u32, u64);

impl From<usize> for Number {
    fn from(value: usize) -> Number {
        Number::from(value as u64)
    }
}
