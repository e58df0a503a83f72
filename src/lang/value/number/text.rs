//! Numbers to and from decimal text.

use std::fmt;
use std::str::FromStr;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::{Float, MAX_EXPONENT, Number, NumberError, Repr, TEXT_PRECISION};

/// Digits past these cannot change a 512-bit result, beyond being zero or not.
const DIGITS_READ: usize = 2000;

impl Number {
    /// Reads a decimal number with an optional sign, fraction and exponent, or `Inf`.
    pub(crate) fn parse(text: &str) -> Result<Number, NumberError> {
        let negative = text.starts_with('-');
        if let Ok(value) = text.parse::<i64>()
            && (value != 0 || !negative)
        {
            return Ok(Number(Repr::Small {
                value,
                precision: TEXT_PRECISION,
            }));
        }
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Ok(Number(Repr::Infinite { negative }));
        }
        let (mantissa, suffix) = unsigned.split_at(
            unsigned
                .find(['e', 'E', 'p', 'P'])
                .unwrap_or(unsigned.len()),
        );
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NumberError::Syntax);
        }
        let exponent = if suffix.is_empty() {
            0
        } else {
            parse_exponent(&suffix[1..])?
        };
        let (twos, tens) = if suffix.starts_with(['p', 'P']) {
            (exponent, 0)
        } else {
            (0, exponent)
        };
        from_digits(negative, &digits, tens - fraction.len() as isize, twos)
    }

    /// The fewest significant digits that read back as this number, and the place of the decimal
    /// point: the size is `0.DIGITS * 10^point`. Zero and the infinities have no digits.
    pub(crate) fn shortest_digits(&self) -> (String, isize) {
        match self.float() {
            Some(float) if !self.is_zero() => shortest(&float),
            _ => (String::new(), 0),
        }
    }

    /// Like [`Number::shortest_digits`], with every digit of the exact binary value.
    pub(crate) fn exact_digits(&self) -> (String, isize) {
        match self.float() {
            Some(float) if !self.is_zero() => {
                let (scaled, tens) = to_decimal(&float.mantissa, float.exponent);
                trimmed(scaled.to_string(), tens)
            }
            _ => (String::new(), 0),
        }
    }

    /// The number as C's `%g` writes it with `significant` digits.
    pub(crate) fn to_general(&self, significant: usize) -> String {
        if self.is_infinite() || self.is_zero() {
            return self.to_string();
        }
        let (mut digits, mut point) = self.exact_digits();
        if digits.len() > significant {
            let whole: UBig = digits.parse().unwrap_or_default();
            let dropped = digits.len() - significant;
            let kept = divide_half_even(&whole, &UBig::from(10u8).pow(dropped));
            (digits, point) = trimmed(kept.to_string(), point - significant as isize);
        }
        let sign = if self.is_negative() { "-" } else { "" };
        if (-4..significant as isize).contains(&(point - 1)) {
            return format!("{sign}{}", positional(&digits, point));
        }
        format!("{sign}{}e{:+03}", positional(&digits, 1), point - 1)
    }
}

fn parse_exponent(text: &str) -> Result<isize, NumberError> {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    text.parse::<i32>()
        .map(|exponent| exponent as isize)
        .map_err(|error| match error.kind() {
            PosOverflow | NegOverflow => NumberError::Magnitude,
            _ => NumberError::Syntax,
        })
}

/// `digits * 10^tens * 2^twos`.
fn from_digits(
    negative: bool,
    digits: &str,
    tens: isize,
    twos: isize,
) -> Result<Number, NumberError> {
    let digits = digits.trim_start_matches('0');
    if digits.is_empty() {
        return Ok(Float::rounded(negative, UBig::ZERO, 0, TEXT_PRECISION).into_number());
    }
    if (tens + digits.len() as isize - 1).abs() > MAX_EXPONENT as isize {
        return Err(NumberError::Magnitude);
    }
    let (kept, dropped) = digits.split_at(digits.len().min(DIGITS_READ));
    let sticky = u8::from(dropped.bytes().any(|byte| byte != b'0'));
    let mantissa = kept.parse::<UBig>().map_err(|_| NumberError::Syntax)? * 10u8 + sticky;
    let tens = tens + dropped.len() as isize - 1;
    let fives = UBig::from(5u8).pow(tens.unsigned_abs());
    let float = if tens >= 0 {
        Float::rounded(negative, mantissa * fives, tens + twos, TEXT_PRECISION)
    } else {
        Float::ratio(negative, &mantissa, &fives, tens + twos, TEXT_PRECISION)
    };
    float.within_limit()
}

/// `mantissa * 2^exponent` as `whole * 10^tens`.
fn to_decimal(mantissa: &UBig, exponent: isize) -> (UBig, isize) {
    if exponent >= 0 {
        (mantissa << exponent.unsigned_abs(), 0)
    } else {
        (
            mantissa * UBig::from(5u8).pow(exponent.unsigned_abs()),
            exponent,
        )
    }
}

/// The digits and point of `digits * 10^tens`.
fn trimmed(mut digits: String, tens: isize) -> (String, isize) {
    let point = digits.len() as isize + tens;
    digits.truncate(digits.trim_end_matches('0').len());
    (digits, point)
}

fn divide_half_even(numerator: &UBig, denominator: &UBig) -> UBig {
    let quotient = numerator / denominator;
    let twice_rest = (numerator % denominator) << 1;
    let round_up = twice_rest > *denominator || (twice_rest == *denominator && quotient.bit(0));
    quotient + u8::from(round_up)
}

/// Finds the shortest decimal within half a unit in the last place.
fn shortest(float: &Float) -> (String, isize) {
    let padding = float.precision as usize + 1 - float.mantissa.bit_len();
    let (half_unit, tens) = to_decimal(&UBig::ONE, float.exponent - padding as isize);
    let exact = (&float.mantissa << padding) * &half_unit;
    // A value exactly halfway reads back as this number only if its last bit is even.
    let reach = if padding > 1 {
        half_unit
    } else {
        half_unit - 1u8
    };
    let lowest = &exact - &reach;
    let highest = &exact + &reach;
    let rounded_to = |dropped: usize| {
        let unit = UBig::from(10u8).pow(dropped);
        let nearest = divide_half_even(&exact, &unit);
        if lowest <= &nearest * &unit && &nearest * &unit <= highest {
            Some(nearest)
        } else {
            None
        }
    };
    // If some digits can be dropped then fewer can be too, so bisect for the most.
    let mut best = exact.clone();
    let mut can_drop = 0;
    let mut cannot_drop = exact.bit_len() / 3 + 2;
    while cannot_drop - can_drop > 1 {
        let middle = (can_drop + cannot_drop) / 2;
        match rounded_to(middle) {
            Some(nearest) => (best, can_drop) = (nearest, middle),
            None => cannot_drop = middle,
        }
    }
    trimmed(best.to_string(), tens + can_drop as isize)
}

fn positional(digits: &str, point: isize) -> String {
    match usize::try_from(point) {
        _ if digits.is_empty() => "0".into(),
        Ok(point) if point >= digits.len() => {
            format!("{digits}{}", "0".repeat(point - digits.len()))
        }
        Ok(point) if point > 0 => format!("{}.{}", &digits[..point], &digits[point..]),
        _ => format!("0.{}{digits}", "0".repeat(point.unsigned_abs())),
    }
}

/// The language's conversion to a string: the shortest digits, and never an exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small { value, .. } => write!(f, "{value}"),
            Repr::Infinite { negative } => f.write_str(if *negative { "-Inf" } else { "+Inf" }),
            Repr::Big(float) => {
                let (digits, point) = self.shortest_digits();
                write!(
                    f,
                    "{}{}",
                    if float.negative { "-" } else { "" },
                    positional(&digits, point)
                )
            }
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Number, NumberError> {
        Number::parse(text)
    }
}
