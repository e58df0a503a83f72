//! Durations as Go writes them, such as `1h30m`.

use std::time::Duration;

/// A duration that is not negative.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let nanoseconds = parse_nanoseconds(text)?.try_into().ok()?;
    Some(Duration::from_nanos(nanoseconds))
}

/// A duration with an optional sign. Like Go's, it spans at most 292 years.
pub(crate) fn parse_nanoseconds(text: &str) -> Option<i64> {
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0);
    }
    let mut total: i64 = 0;
    loop {
        let (amount, after) = rest.split_at(rest.find(|c| !is_numeric(c))?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        total = total.checked_add(scale(amount, unit)?)?;
        if rest.is_empty() {
            return Some(sign * total);
        }
    }
}

fn scale(amount: &str, unit: &str) -> Option<i64> {
    let unit: i128 = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
        "ms" => 1_000_000,
        "s" => 1_000_000_000,
        "m" => 60_000_000_000,
        "h" => 3_600_000_000_000,
        _ => return None,
    };
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    let fraction = &fraction[..fraction.len().min(18)];
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let nanoseconds = digits.checked_mul(unit)? / 10_i128.pow(fraction.len() as u32);
    nanoseconds.try_into().ok()
}
