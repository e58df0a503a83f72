//! Arithmetic and rounding.

use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

use super::{Float, Number, NumberError, Repr, TEXT_PRECISION};

type NumberResult = Result<Number, NumberError>;

impl Number {
    pub(crate) fn negate(&self) -> Number {
        match self.float() {
            Some(float) => Float {
                negative: !float.negative,
                ..float
            }
            .into_number(),
            None => infinity(!self.is_sign_negative()),
        }
    }

    pub(crate) fn abs(&self) -> Number {
        if self.is_sign_negative() {
            self.negate()
        } else {
            self.clone()
        }
    }

    pub(crate) fn add(&self, other: &Number) -> NumberResult {
        if let Some(sum) = self.small_result(other, i64::checked_add) {
            return Ok(sum);
        }
        self.add_at(other, self.precision().max(other.precision()))
    }

    pub(crate) fn subtract(&self, other: &Number) -> NumberResult {
        match self.small_result(other, i64::checked_sub) {
            Some(difference) => Ok(difference),
            None => self.add(&other.negate()),
        }
    }

    /// The product keeps up to 512 bits, however few its operands have.
    pub(crate) fn multiply(&self, other: &Number) -> NumberResult {
        // A zero product may be negative, which the fast path cannot hold.
        let nonzero_product = |a: i64, b| a.checked_mul(b).filter(|product| *product != 0);
        if let Some(product) = self.small_result(other, nonzero_product) {
            return Ok(product);
        }
        let product = self.multiply_at(other, TEXT_PRECISION)?;
        let needed = product
            .float()
            .map_or(0, |float| float.mantissa.bit_len() as u32);
        Ok(product.with_precision(needed.max(self.precision()).max(other.precision())))
    }

    /// Anything but zero, divided by zero, is infinite.
    pub(crate) fn divide(&self, other: &Number) -> NumberResult {
        let negative = self.is_sign_negative() != other.is_sign_negative();
        let precision = self.precision().max(other.precision());
        match (self.float(), other.float()) {
            (None, None) => Err(NumberError::Undefined),
            _ if self.is_zero() && other.is_zero() => Err(NumberError::Undefined),
            (Some(a), Some(b)) if !other.is_zero() => Float::ratio(
                negative,
                &a.mantissa,
                &b.mantissa,
                a.exponent - b.exponent,
                precision,
            )
            .within_limit(),
            (Some(_), None) => Ok(Float::rounded(negative, 0u8.into(), 0, precision).into_number()),
            _ => Ok(infinity(negative)),
        }
    }

    /// The remainder has the sign of `self`. The remainder by zero is `self`.
    pub(crate) fn modulo(&self, other: &Number) -> NumberResult {
        if other.is_zero() {
            return Ok(self.clone());
        }
        if self.is_infinite() || other.is_infinite() {
            return Err(NumberError::Undefined);
        }
        let precision = self.precision();
        if let Some(remainder) = self.small_result(other, i64::checked_rem) {
            return Ok(remainder.with_precision(precision));
        }
        let times = self.divide(other)?.truncate().with_precision(precision);
        self.add_at(&other.multiply_at(&times, precision)?.negate(), precision)
    }

    /// Rounds toward zero.
    pub(crate) fn truncate(&self) -> Number {
        self.round_with(0)
    }

    pub(crate) fn floor(&self) -> Number {
        self.round_with(if self.is_negative() { -1 } else { 0 })
    }

    pub(crate) fn ceil(&self) -> Number {
        self.round_with(if self.is_negative() { 0 } else { 1 })
    }

    /// Drops the fraction and, if there was one, adds `adjustment`.
    fn round_with(&self, adjustment: i8) -> Number {
        match &self.0 {
            Repr::Big(float) => {
                let whole = float.scaled_to(0) + if self.is_integer() { 0 } else { adjustment };
                Number::from_bigint(whole).with_precision(float.precision)
            }
            _ => self.clone(),
        }
    }

    fn small_result(
        &self,
        other: &Number,
        operation: fn(i64, i64) -> Option<i64>,
    ) -> Option<Number> {
        let (Repr::Small { value: a, .. }, Repr::Small { value: b, .. }) = (&self.0, &other.0)
        else {
            return None;
        };
        let value = operation(*a, *b)?;
        let precision = self.precision().max(other.precision());
        let bits = u64::BITS - value.unsigned_abs().leading_zeros();
        if bits <= precision {
            Some(Number(Repr::Small { value, precision }))
        } else {
            None
        }
    }

    fn add_at(&self, other: &Number, precision: u32) -> NumberResult {
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => {
                let unit = a.exponent.min(b.exponent);
                let sum = a.scaled_to(unit) + b.scaled_to(unit);
                let negative = sum < IBig::ZERO || (a.negative && b.negative);
                Float::rounded(negative, sum.unsigned_abs(), unit, precision).within_limit()
            }
            (None, None) if self.signum() != other.signum() => Err(NumberError::Undefined),
            (None, _) => Ok(self.clone()),
            (_, None) => Ok(other.clone()),
        }
    }

    fn multiply_at(&self, other: &Number, precision: u32) -> NumberResult {
        let negative = self.is_sign_negative() != other.is_sign_negative();
        match (self.float(), other.float()) {
            (Some(a), Some(b)) => {
                let exponent = a.exponent + b.exponent;
                Float::rounded(negative, a.mantissa * b.mantissa, exponent, precision)
                    .within_limit()
            }
            _ if self.is_zero() || other.is_zero() => Err(NumberError::Undefined),
            _ => Ok(infinity(negative)),
        }
    }
}

fn infinity(negative: bool) -> Number {
    Number(Repr::Infinite { negative })
}
