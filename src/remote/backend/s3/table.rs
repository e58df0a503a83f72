//! The DynamoDB table: an item for each lock, and one for each state's MD5 digest.

use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::error::ProvideErrorMetadata;
use aws_sdk_dynamodb::operation::put_item::builders::PutItemFluentBuilder;
use aws_sdk_dynamodb::types::AttributeValue;
use planwalk_lang::system::runtime;

use super::{account, failed};
use crate::aws::Aws;
use crate::backend::Result;
use crate::backend::arguments::Arguments;

const KEY: &str = "LockID";

pub(crate) struct Table {
    pub name: String,
    client: Client,
}

fn text(value: &str) -> AttributeValue {
    AttributeValue::S(value.to_owned())
}

impl Table {
    pub(crate) fn new(arguments: &Arguments<'_>, aws: &Aws) -> Option<Self> {
        let name = arguments.text("dynamodb_table", &[])?.to_owned();
        let endpoint = account::endpoint(
            arguments,
            "dynamodb",
            "dynamodb_endpoint",
            "AWS_DYNAMODB_ENDPOINT",
        );
        Some(Table {
            name,
            client: aws.dynamodb(endpoint),
        })
    }

    pub(crate) fn get(&self, id: &str, field: &str) -> Result<Option<String>> {
        let request = self
            .client
            .get_item()
            .table_name(&self.name)
            .key(KEY, text(id))
            .consistent_read(true);
        let response = runtime()
            .block_on(request.send())
            .map_err(|error| failed("Cannot read from DynamoDB", &self.name, &error))?;
        Ok(response
            .item()
            .and_then(|item| item.get(field)?.as_s().ok().cloned()))
    }

    pub(crate) fn put(&self, id: &str, field: &str, value: &str) -> Result<()> {
        runtime()
            .block_on(self.put_request(id, field, value).send())
            .map(drop)
            .map_err(|error| failed("Cannot write to DynamoDB", &self.name, &error))
    }

    /// False if the item exists.
    pub(crate) fn create(&self, id: &str, field: &str, value: &str) -> Result<bool> {
        match runtime().block_on(
            self.put_request(id, field, value)
                .condition_expression("attribute_not_exists(LockID)")
                .send(),
        ) {
            Ok(_) => Ok(true),
            Err(error) if error.code() == Some("ConditionalCheckFailedException") => Ok(false),
            Err(error) => Err(failed("Error acquiring the state lock", &self.name, &error)),
        }
    }

    fn put_request(&self, id: &str, field: &str, value: &str) -> PutItemFluentBuilder {
        self.client
            .put_item()
            .table_name(&self.name)
            .item(KEY, text(id))
            .item(field, text(value))
    }

    pub(crate) fn delete(&self, id: &str) -> Result<()> {
        let request = self
            .client
            .delete_item()
            .table_name(&self.name)
            .key(KEY, text(id));
        runtime()
            .block_on(request.send())
            .map(drop)
            .map_err(|error| failed("Cannot delete from DynamoDB", &self.name, &error))
    }
}
