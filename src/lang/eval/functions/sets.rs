//! Set algebra.

use rustc_hash::FxHashSet;

use super::function::{Arguments, CallError, CallResult, Function, any, parameter};
use crate::value::{Marks, Type, Value, convert, limits, unify};

pub(super) fn functions() -> Vec<Function> {
    let set = |name| parameter(name, Type::set(Type::Dynamic));
    let operation = |name, parameters: Vec<_>, body| {
        Function::new(name, parameters, Type::set(Type::Dynamic), body)
            .typed_by(|args| element_type(args).map(Type::set))
    };
    vec![
        operation("setunion", vec![set("first_set")], union)
            .and_any_number_of(set("other_sets"))
            .about("The elements that are in any of the sets."),
        operation("setintersection", vec![set("first_set")], |args| {
            keep_where(args, true)
        })
        .and_any_number_of(set("other_sets"))
        .about("The elements that are in all of the sets."),
        operation("setsubtract", vec![set("a"), set("b")], |args| {
            keep_where(args, false)
        })
        .about("The elements of the first set that are not in the second."),
        Function::new("setproduct", [], Type::Dynamic, product)
            .and_any_number_of(any("sets").marked().unknown())
            .about("Every way to pick one element from each list or set."),
    ]
}

fn element_type(args: &Arguments) -> CallResult<Type> {
    // An empty literal has no say in the type.
    let types = args.iter().filter_map(|set| {
        set.ty()
            .element()
            .filter(|ty| !(ty.is_dynamic() && set.count() == Some(0)))
    });
    let types: Vec<_> = types.collect();
    if types.is_empty() {
        return Ok(Type::Dynamic);
    }
    unify(types).ok_or_else(|| CallError::new("the sets' elements must all convert to one type"))
}

fn converted(args: &Arguments, element: &Type) -> CallResult<Vec<Value>> {
    let ty = Type::set(element.clone());
    let sets = args.iter().enumerate();
    sets.map(|(position, set)| convert(set, &ty).map_err(|e| CallError::at(position, e)))
        .collect()
}

fn union(args: &Arguments) -> CallResult {
    let element = element_type(args)?;
    let sets = converted(args, &element)?;
    if sets.iter().any(Value::is_unknown) {
        return Ok(Value::unknown(Type::set(element)));
    }
    limits::check_collection(sets.iter().filter_map(Value::count).sum())?;
    Ok(Value::set(
        element,
        sets.iter().flat_map(Value::children).cloned(),
    ))
}

/// The elements of the first set whose presence in each other set is `present`.
fn keep_where(args: &Arguments, present: bool) -> CallResult {
    let element = element_type(args)?;
    let sets = converted(args, &element)?;
    if !sets.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(Type::set(element)));
    }
    let mut kept: Vec<_> = sets[0].children().collect();
    for other in &sets[1..] {
        let other: FxHashSet<_> = other.children().collect();
        kept.retain(|item| other.contains(item) == present);
    }
    Ok(Value::set(element, kept.into_iter().cloned()))
}

fn factor_type(args: &Arguments, position: usize) -> CallResult<Type> {
    match args[position].ty() {
        Type::List(element) | Type::Set(element) => Ok((**element).clone()),
        Type::Tuple(types) if types.is_empty() => Ok(Type::Dynamic),
        Type::Tuple(types) => unify(types.iter())
            .ok_or_else(|| CallError::at(position, "its elements must all convert to one type")),
        _ => Err(args.wrong_type(position, "a list or a set")),
    }
}

fn product(args: &Arguments) -> CallResult {
    if args.len() < 2 {
        return Err(CallError::new("it needs at least two lists or sets"));
    }
    let marks = args
        .iter()
        .fold(Marks::NONE, |marks, factor| marks | factor.marks());
    if args.iter().any(Value::is_untyped) {
        return Ok(Value::dynamic().with_marks(marks));
    }
    let types = (0..args.len())
        .map(|position| factor_type(args, position))
        .collect::<CallResult<Vec<_>>>()?;
    let is_set = args
        .iter()
        .any(|factor| matches!(factor.ty(), Type::Set(_)));
    let element = Type::tuple(types.iter().cloned());
    if args
        .iter()
        .any(|factor| factor.is_unknown() || factor.length().is_unknown())
    {
        let ty = if is_set {
            Type::set(element)
        } else {
            Type::list(element)
        };
        return Ok(Value::unknown(ty).with_marks(marks));
    }
    let mut factors = Vec::new();
    for (position, ty) in types.iter().enumerate() {
        let items = args.elements(position).iter().map(|item| convert(item, ty));
        factors.push(
            items
                .collect::<Result<Vec<_>, _>>()
                .map_err(|e| CallError::at(position, e))?,
        );
    }
    let total = factors.iter().map(Vec::len).fold(1, usize::saturating_mul);
    limits::check_collection(total)?;
    let combinations = (0..total).map(|index| {
        let mut stride = total;
        Value::tuple(factors.iter().map(|factor| {
            stride /= factor.len();
            factor[index / stride % factor.len()].clone()
        }))
    });
    let result = if is_set {
        Value::set(element, combinations)
    } else {
        Value::list(element, combinations)
    };
    Ok(result.with_marks(marks))
}
