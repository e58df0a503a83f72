//! Seeded generators of types, values and expressions.

use crate::value::{Bound, Number, Refinements, Type, Value};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const NAMES: [&str; 4] = ["a", "value", "type", "é <\"\n"];
const TEXTS: [&str; 7] = ["", "a", "a-", "b", "\u{301}x", "\0\u{2028}\\😀", "1"];
const NUMBERS: [&str; 9] = [
    "0",
    "1",
    "-1",
    "2",
    "0.5",
    "0.1",
    "-1e30",
    "18446744073709551615",
    "1e-40",
];

pub(crate) fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

fn pick<T: Clone>(random: &mut StdRng, choices: &[T]) -> T {
    choices.choose(random).unwrap().clone()
}

/// With `open`, it may hold `Dynamic`, though not as a collection's element.
pub(crate) fn any_type(random: &mut StdRng, depth: usize, open: bool) -> Type {
    let count = random.random_range(0..=NAMES.len());
    match random.random_range(0..if depth == 0 { 4 } else { 10 }) {
        0 if open => Type::Dynamic,
        0 | 1 => Type::String,
        2 => Type::Number,
        3 => Type::Bool,
        4 => Type::list(any_type(random, depth - 1, false)),
        5 => Type::set(any_type(random, depth - 1, false)),
        6 => Type::map(any_type(random, depth - 1, false)),
        7 => Type::tuple((0..count).map(|_| any_type(random, depth - 1, open))),
        _ => Type::object(
            NAMES[..count]
                .iter()
                .map(|name| (*name, any_type(random, depth - 1, open))),
        ),
    }
}

/// Each part is null with the first chance, and unknown with the second.
pub(crate) fn any_value(random: &mut StdRng, ty: &Type, chances: (f64, f64)) -> Value {
    if random.random_bool(chances.0) {
        return Value::null(ty.clone());
    }
    if random.random_bool(chances.1) {
        let known = Refinements {
            not_null: random.random(),
            ..Refinements::default()
        };
        let lower = Bound {
            number: any_number(random),
            inclusive: random.random(),
        };
        let known = known
            .with_prefix(pick(random, &TEXTS))
            .with_bounds(Some(lower), None);
        return Value::refined(
            ty.clone(),
            known.with_length(random.random_range(0..3), Some(4)),
        );
    }
    let names = &NAMES[..random.random_range(0..=3)];
    let mut part = |ty: &Type| any_value(random, ty, chances);
    match ty {
        Type::List(element) => {
            Value::list((**element).clone(), names.iter().map(|_| part(element)))
        }
        Type::Set(element) => Value::set((**element).clone(), names.iter().map(|_| part(element))),
        Type::Map(element) => Value::map(
            (**element).clone(),
            names.iter().map(|name| (*name, part(element))),
        ),
        Type::Tuple(elements) => Value::tuple(elements.iter().map(part)),
        Type::Object(object) => Value::object(
            object
                .attributes
                .iter()
                .map(|(name, ty)| (name.clone(), part(ty))),
        ),
        Type::Bool => random.random::<bool>().into(),
        Type::Number => any_number(random).into(),
        Type::String => pick(random, &TEXTS).into(),
        Type::Dynamic => {
            let ty = any_type(random, 2, false);
            any_value(random, &ty, chances)
        }
    }
}

fn any_number(random: &mut StdRng) -> Number {
    pick(random, &NUMBERS).parse().unwrap()
}

/// The letters that stand for an expression of each type in [`forms`], and for its variables.
pub(crate) fn sorts() -> [(char, Type); 6] {
    let of_strings = |collection: fn(Type) -> Type| collection(Type::String);
    [
        ('S', Type::String),
        ('N', Type::Number),
        ('B', Type::Bool),
        ('L', of_strings(Type::list)),
        ('T', of_strings(Type::set)),
        ('M', of_strings(Type::map)),
    ]
}

fn forms(sort: char) -> &'static [&'static str] {
    match sort {
        'S' => &[
            r#""a-${S}""#,
            r#""${S}${S}""#,
            r#""%{if B}x${N}%{else}${S}%{endif}""#,
            r#""%{for x in T}${x},%{endfor}""#,
            "B ? S : S",
            "L[N]",
            "M[S]",
            "upper(S)",
            "join(S, L)",
            "tostring(N)",
            "coalesce(S, S)",
            "lookup(M, S, S)",
            "tostring(try(L[0], S))",
            "jsonencode([S, N])",
            r#"format("a%s", S)"#,
            "{ k = S, j = N }.k",
        ],
        'N' => &[
            "N + N",
            "N * N",
            "N - N",
            "N % N",
            "-N",
            "B ? N : N",
            "B ? 1 : 3",
            "length(L)",
            "length(T)",
            "length(S)",
            "max(N, N)",
        ],
        'B' => &[
            "B && B",
            "B || B",
            "!B",
            "N < N",
            "N >= N",
            "N == N",
            "S == S",
            "L == L",
            "T == T",
            "M != M",
            "S == null",
            "[S, N] == [S, N]",
            "can(L[1])",
            "contains(L, S)",
            "startswith(S, S)",
            "alltrue([B, B])",
        ],
        'L' => &[
            "tolist([S, S])",
            "B ? L : L",
            "tolist(T)",
            "L[*]",
            "concat(L, L)",
            "keys(M)",
            "distinct(L)",
            "compact([for x in L : x if B])",
        ],
        'T' => &[
            "toset([S, S])",
            "toset([S])",
            "toset(L)",
            "B ? T : T",
            "setunion(T, T)",
        ],
        _ => &[
            "tomap({ a = S, b = S })",
            "B ? M : M",
            "merge(M, M)",
            "convert({ for x in T : x => S }, map(string))",
        ],
    }
}

/// An expression over `var.s0`, `var.s1`, `var.n0` and so on. Each operand is of the wrong type
/// with the chance `mistakes`.
pub(crate) fn any_expression(
    random: &mut StdRng,
    sort: char,
    depth: usize,
    mistakes: f64,
) -> String {
    let sort = if random.random_bool(mistakes) {
        pick(random, &sorts()).0
    } else {
        sort
    };
    if depth == 0 || random.random_bool(0.2) {
        return format!(
            "var.{}{}",
            sort.to_ascii_lowercase(),
            random.random_range(0..2)
        );
    }
    let form = pick(random, forms(sort));
    let expand = |c: char| {
        if c.is_ascii_uppercase() {
            format!("({})", any_expression(random, c, depth - 1, mistakes))
        } else {
            c.to_string()
        }
    };
    form.chars().map(expand).collect()
}
