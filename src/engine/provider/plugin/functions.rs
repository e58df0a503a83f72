//! Calling a plugin's functions.

use planwalk_proto::messages as wire;

use super::codec;
use super::exchange::invalid_answer;
use super::process::Process;
use crate::provider::FunctionError;
use planwalk_lang::schema::ProviderSchema;
use planwalk_lang::value::Value;

pub(super) fn call(
    process: &Process,
    schema: &ProviderSchema,
    name: &str,
    arguments: &[Value],
) -> Result<Value, FunctionError> {
    let refusal = |message: &str, argument| FunctionError {
        message: message.into(),
        argument,
    };
    let signature = schema
        .functions
        .get(name)
        .ok_or_else(|| refusal("the provider has no such function", None))?;
    let encode = |(position, argument)| {
        let parameter = signature
            .parameter(position)
            .ok_or_else(|| refusal("too many arguments", Some(position)))?;
        Ok(codec::encode(argument, &parameter.ty)?)
    };
    let encoded = arguments
        .iter()
        .enumerate()
        .map(encode)
        .collect::<Result<_, FunctionError>>()?;
    let request = wire::CallRequest {
        name: name.into(),
        arguments: encoded,
    };
    let response = process.call("run a function", None, |client| {
        client.call_function(request)
    })?;
    if let Some(error) = response.error {
        let argument = error
            .argument
            .and_then(|position| usize::try_from(position).ok());
        return Err(refusal(
            error.text.trim_end_matches('.'),
            argument.filter(|position| *position < arguments.len()),
        ));
    }
    Ok(codec::decode(response.result, &signature.return_type)
        .map_err(|error| invalid_answer(process, error))?)
}
