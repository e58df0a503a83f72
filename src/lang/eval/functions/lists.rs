//! Building and reshaping lists.

use rustc_hash::FxHashSet;

use super::collections::ordered;
use super::function::{Arguments, CallError, CallResult, Function, any, list, number};
use crate::system::with_stack;
use crate::value::{Kind, Marks, Number, Refinements, Type, Value, convert, limits, unify};

/// Terraform's limit on the length of a `range`.
const MAX_RANGE: usize = 1024;

pub(super) fn functions() -> Vec<Function> {
    let any_list = || Type::list(Type::Dynamic);
    let strings = || Type::list(Type::String);
    let own_type = |args: &Arguments| Ok(args[0].ty().clone());
    vec![
        Function::new(
            "chunklist",
            [list("list", Type::Dynamic).marked(), number("size")],
            Type::list(any_list()),
            chunks,
        )
        .typed_by(|args| Ok(Type::list(args[0].ty().clone())))
        .about("Cuts a list into lists of a given size."),
        Function::new("compact", [list("list", Type::String)], strings(), compact)
            .about("A list without its nulls and empty strings."),
        Function::new("concat", [], Type::Dynamic, concat)
            .and_any_number_of(any("seqs").marked())
            .typed_by(concat_type)
            .about("Joins lists end to end."),
        Function::new(
            "distinct",
            [list("list", Type::Dynamic)],
            any_list(),
            distinct,
        )
        .typed_by(own_type)
        .about("A list with only the first of each repeated element."),
        Function::new("flatten", [any("list").marked()], Type::Dynamic, flatten)
            .about("Replaces each list inside a list by its elements, at any depth."),
        Function::new(
            "matchkeys",
            ["values", "keys", "searchset"].map(|name| list(name, Type::Dynamic)),
            any_list(),
            match_keys,
        )
        .typed_by(|args| key_type(args).map(|_| args[0].ty().clone()))
        .about("The values whose key, at the same position, is one of those searched for."),
        Function::new("range", [], Type::list(Type::Number), range)
            .and_any_number_of(number("params"))
            .about("The numbers from a start up to but not including a limit, by a step."),
        Function::new("reverse", [any("list").marked()], Type::Dynamic, reverse)
            .typed_by(reverse_type)
            .about("The elements of a list, last first."),
        Function::new(
            "slice",
            [
                any("list").marked(),
                number("start_index"),
                number("end_index"),
            ],
            Type::Dynamic,
            slice,
        )
        .typed_by(slice_type)
        .about("The elements from one index up to but not including another."),
        Function::new(
            "sort",
            [list("list", Type::String).unknown()],
            strings(),
            sort,
        )
        .about("Orders strings by their code points."),
    ]
}

fn chunks(args: &Arguments) -> CallResult {
    let (list, marks) = args[0].unmark();
    let size = Some(args.count(1)?)
        .filter(|&size| size > 0)
        .unwrap_or(usize::MAX);
    let chunks = args
        .elements(0)
        .chunks(size)
        .map(|chunk| list.with_elements(chunk.iter().cloned()));
    Ok(Value::list(list.ty().clone(), chunks).with_marks(marks))
}

fn compact(args: &Arguments) -> CallResult {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let kept = args
        .elements(0)
        .iter()
        .filter(|item| item.as_str().is_some_and(|text| !text.is_empty()));
    Ok(Value::list(Type::String, kept.cloned()))
}

/// The type that all the arguments share, if they are all lists and there is one.
fn common_list_type(args: &Arguments) -> Option<Type> {
    let all_lists = args
        .iter()
        .all(|arg| !matches!(arg.kind(), Kind::Tuple(_)) && matches!(arg.ty(), Type::List(_)));
    if !all_lists {
        return None;
    }
    unify(args.iter().map(Value::ty))
}

fn concat_type(args: &Arguments) -> CallResult<Type> {
    if let Some(ty) = common_list_type(args) {
        return Ok(ty);
    }
    let mut types = Vec::new();
    for (position, arg) in args.iter().enumerate() {
        match arg.ty() {
            Type::Tuple(elements) => types.extend(elements.iter().cloned()),
            Type::List(_) if arg.is_unknown() => return Ok(Type::Dynamic),
            Type::List(_) => types.extend(arg.children().map(|item| item.ty().clone())),
            _ => return Err(args.wrong_type(position, "a list")),
        }
    }
    Ok(Type::tuple(types))
}

fn concat(args: &Arguments) -> CallResult {
    if args.is_empty() {
        return Err(CallError::new("it needs at least one list"));
    }
    limits::check_collection(args.iter().filter_map(Value::count).sum())?;
    let list_type = common_list_type(args);
    let mut items = Vec::new();
    let mut marks = Marks::NONE;
    for (position, arg) in args.iter().enumerate() {
        marks |= arg.marks();
        match &list_type {
            Some(ty) => {
                let list = convert(arg, ty).map_err(|error| CallError::at(position, error))?;
                items.extend(list.children().cloned());
            }
            None => items.extend_from_slice(ordered(args, position)?),
        }
    }
    let result = match list_type.as_ref().and_then(Type::element) {
        Some(element) => Value::list(element.clone(), items),
        None => Value::tuple(items),
    };
    Ok(result.with_marks(marks))
}

fn distinct(args: &Arguments) -> CallResult {
    if !args[0].is_wholly_known() {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let mut seen = FxHashSet::default();
    Ok(args[0].with_elements(
        args.elements(0)
            .iter()
            .filter(|&item| seen.insert(item))
            .cloned(),
    ))
}

fn flatten(args: &Arguments) -> CallResult {
    if args[0].elements().is_none() {
        return Err(args.wrong_type(0, "a list or a set"));
    }
    let mut flat = Flattened::default();
    flat.add(&args[0])?;
    let result = if flat.is_unknown {
        Value::dynamic()
    } else {
        Value::tuple(flat.items)
    };
    Ok(result.with_marks(flat.marks))
}

#[derive(Default)]
struct Flattened {
    items: Vec<Value>,
    marks: Marks,
    is_unknown: bool,
}

impl Flattened {
    fn add(&mut self, value: &Value) -> CallResult<()> {
        if let Some(items) = value.elements() {
            self.marks |= value.marks();
            self.is_unknown |= value.length().is_unknown();
            items
                .iter()
                .try_for_each(|item| with_stack(|| self.add(item)))
        } else if value.is_unknown() && (value.is_untyped() || value.ty().is_sequence()) {
            self.marks |= value.marks();
            self.is_unknown = true;
            Ok(())
        } else {
            self.items.push(value.clone());
            Ok(limits::check_collection(self.items.len())?)
        }
    }
}

fn key_type(args: &Arguments) -> CallResult<Type> {
    unify([args[1].ty(), args[2].ty()])
        .ok_or_else(|| CallError::at(2, "the keys and the search set must have the same type"))
}

fn match_keys(args: &Arguments) -> CallResult {
    let ty = key_type(args)?;
    if args[0].count() != args[1].count() {
        return Err(CallError::at(1, "there must be as many keys as values"));
    }
    let converted =
        |position: usize| convert(&args[position], &ty).map_err(|e| CallError::at(position, e));
    let keys = converted(1)?;
    let wanted = converted(2)?;
    if wanted.count() != Some(0) && !args.iter().all(Value::is_wholly_known) {
        return Ok(Value::unknown(args[0].ty().clone()));
    }
    let wanted: FxHashSet<_> = wanted.children().collect();
    let pairs = keys.children().zip(args.elements(0));
    Ok(args[0].with_elements(
        pairs
            .filter(|(key, _)| wanted.contains(key))
            .map(|(_, value)| value.clone()),
    ))
}

fn range(args: &Arguments) -> CallResult {
    let (mut next, limit) = match args.len() {
        1 => (Number::ZERO, args.number(0)),
        2 | 3 => (args.number(0).clone(), args.number(1)),
        _ => return Err(CallError::new("it takes one, two or three numbers")),
    };
    let step = match args.len() {
        3 => args.number(2).clone(),
        _ => Number::from(if limit.compare(&next).is_lt() { -1 } else { 1 }),
    };
    let remaining = |next: &Number| {
        if step.is_negative() {
            next.compare(limit)
        } else {
            limit.compare(next)
        }
    };
    if remaining(&next).is_lt() {
        return Err(CallError::at(
            2,
            "the step must lead from the start toward the limit",
        ));
    }
    let mut numbers = Vec::new();
    while remaining(&next).is_gt() && next != *limit {
        if numbers.len() == MAX_RANGE {
            return Err(CallError::new(format!(
                "it may give at most {MAX_RANGE} numbers"
            )));
        }
        let following = next.add(&step).map_err(CallError::new)?;
        numbers.push(std::mem::replace(&mut next, following).into());
    }
    Ok(Value::list(Type::Number, numbers))
}

fn reverse_type(args: &Arguments) -> CallResult<Type> {
    match args[0].ty() {
        Type::Tuple(types) => Ok(Type::tuple(types.iter().rev().cloned())),
        Type::List(element) | Type::Set(element) => Ok(Type::List(element.clone())),
        _ => Err(args.wrong_type(0, "a list or a set")),
    }
}

fn reverse(args: &Arguments) -> CallResult {
    let reversed = args.elements(0).iter().rev().cloned();
    let result = match reverse_type(args)? {
        // The order of a set is settled only when its elements are.
        ty if args[0].length().is_unknown() => Value::unknown(ty),
        Type::List(element) => Value::list((*element).clone(), reversed),
        _ => Value::tuple(reversed),
    };
    Ok(result.with_marks(args[0].marks()))
}

/// An unknown index stands for the widest range.
fn slice_range(args: &Arguments, length: usize) -> CallResult<std::ops::Range<usize>> {
    let index = |position: usize, default| {
        if args[position].is_known() {
            args.count(position)
        } else {
            Ok(default)
        }
    };
    let start = index(1, 0)?;
    let end = index(2, length)?;
    if end > length {
        return Err(CallError::at(2, "it must not be past the end of the list"));
    }
    if start > end {
        return Err(CallError::at(1, "it must not be past the end index"));
    }
    Ok(start..end)
}

fn slice_type(args: &Arguments) -> CallResult<Type> {
    let length = match args[0].ty() {
        Type::Tuple(types) => types.len(),
        _ => args[0].count().unwrap_or(usize::MAX),
    };
    slice_range(args, length)?;
    match args[0].ty() {
        ty @ Type::List(_) => Ok(ty.clone()),
        Type::Tuple(_) if args[1].is_unknown() || args[2].is_unknown() => Ok(Type::Dynamic),
        Type::Tuple(types) => Ok(Type::tuple(
            types[slice_range(args, types.len())?].iter().cloned(),
        )),
        _ => Err(args.wrong_type(0, "a list")),
    }
}

fn slice(args: &Arguments) -> CallResult {
    let items = ordered(args, 0)?;
    Ok(args[0].with_elements(items[slice_range(args, items.len())?].iter().cloned()))
}

fn sort(args: &Arguments) -> CallResult {
    if !args[0].is_wholly_known() {
        let size = args[0].range();
        let promise = Refinements::not_null().with_length(size.min_length, size.max_length);
        return Ok(Value::refined(args[0].ty().clone(), promise));
    }
    let mut items = args.elements(0).to_vec();
    if items.iter().any(Value::is_null) {
        return Err(CallError::at(0, "a null cannot be sorted"));
    }
    items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
    Ok(Value::list(Type::String, items))
}
