//! Digits, which depend on each number's precision. The expected ones are Terraform's.

use crate::value::{Number, NumberError};
use rand::RngExt;

use crate::test_support::TestScope;
use crate::test_support::random::seeded;

#[test]
fn arithmetic_prints_terraforms_digits() {
    for (source, digits) in [
        ("0.1 + 0.2", "0.3".to_owned()),
        ("1 / 3", format!("0.{}5", "3".repeat(154))),
        ("1e400", format!("1{}", "0".repeat(400))),
        ("pow(2, 100)", "1267650600228229400000000000000".into()),
        ("pow(2, 100) + 1", "1267650600228229401496703205377".into()),
        (
            "length([1]) / length([1, 2, 3])",
            "0.33333333333333333334".into(),
        ),
        ("9223372036854775807 + 1", "9223372036854775808".into()),
        ("1 / 0", "+Inf".into()),
        ("5 % 0", "5".into()),
        ("-5.5 % 2", "-1.5".into()),
        ("0 * -1", "-0".into()),
    ] {
        assert_eq!(
            TestScope::new().value(source).to_string(),
            digits,
            "{source}"
        );
    }
}

#[test]
fn results_that_are_not_numbers_are_errors() {
    for source in ["0 / 0", "1 / 0 - 1 / 0", "0 * (1 / 0)", "2 % (1 / 0)"] {
        assert_eq!(
            TestScope::new().errors(source)[0].summary,
            "Invalid arithmetic",
            "{source}"
        );
    }
}

#[test]
fn only_decimal_text_is_a_number() {
    for text in [".5", "5.", "+5", "007", "1E+2", "-inf"] {
        assert!(Number::parse(text).is_ok(), "{text}");
    }
    for text in [
        "", ".", " 5", "1e", "1_000", "0x10", "--1", "NaN", "1.2.3", "١",
    ] {
        assert_eq!(Number::parse(text), Err(NumberError::Syntax), "{text}");
    }
}

#[test]
fn doubles_convert_exactly_and_print_as_the_standard_library_prints_them() {
    let mut random = seeded(1);
    for _ in 0..300 {
        let double = f64::from_bits(random.random());
        let Some(number) = Number::from_f64(double).filter(|_| double.is_normal()) else {
            continue;
        };
        assert_eq!(number.to_f64(), double);
        assert_eq!(number.to_string(), double.to_string());
        assert_eq!(Number::parse(&double.to_string()).unwrap().to_f64(), double);
    }
}
