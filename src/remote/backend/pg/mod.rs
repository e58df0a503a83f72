//! The `pg` backend: a row for each workspace, locked by an advisory lock on the row's id.

mod connection;
mod tls;

use std::sync::Arc;

use planwalk_lang::diag::Diagnostic;
use planwalk_lang::state::{self, State};
use planwalk_lang::system::runtime;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Row};

use super::arguments::Arguments;
use super::settings::Kind;
use super::settings::Shape::{Flag, Text};
use super::{Backend, LockError, LockInfo, Result, Store};
use crate::causes::causes;
use crate::http::REQUEST_TIMEOUT;

pub(crate) static KIND: Kind = Kind {
    name: "pg",
    arguments: &[
        ("conn_str", Text),
        ("schema_name", Text),
        ("skip_index_creation", Flag),
        ("skip_schema_creation", Flag),
        ("skip_table_creation", Flag),
    ],
    opentofu_arguments: &[("index_name", Text), ("table_name", Text)],
    refused: &[],
    open: |arguments| Ok(Box::new(Arc::new(Table::open(arguments)?))),
};

/// Terraform holds this advisory lock while it works on a workspace that has no row yet.
const CREATION_LOCK: i64 = -1;

struct Table {
    /// One connection for everything, because the locks last as long as it does.
    client: Client,
    database: String,
    /// With its schema, quoted.
    name: String,
}

struct Workspace {
    table: Arc<Table>,
    name: String,
    locked_id: Option<i64>,
}

fn quote(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

impl Table {
    fn open(arguments: &Arguments<'_>) -> Result<Self> {
        let (client, database) = connection::connect(arguments)?;
        let schema = arguments
            .text("schema_name", &["PG_SCHEMA_NAME"])
            .unwrap_or("terraform_remote_state");
        let name = arguments
            .text("table_name", &["PG_TABLE_NAME"])
            .unwrap_or("states");
        let table = Table {
            client,
            database,
            name: format!("{}.{}", quote(schema), quote(name)),
        };
        // Even `IF NOT EXISTS` needs the right to create, which a reader may lack.
        if !table
            .query(
                "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = $2",
                &[schema, name],
            )?
            .is_empty()
        {
            return Ok(table);
        }
        if !arguments.enabled("skip_schema_creation", &["PG_SKIP_SCHEMA_CREATION"])
            && table
                .query("SELECT 1 FROM pg_namespace WHERE nspname = $1", &[schema])?
                .is_empty()
        {
            table.query(
                &format!("CREATE SCHEMA IF NOT EXISTS {}", quote(schema)),
                &[],
            )?;
        }
        if !arguments.enabled("skip_table_creation", &["PG_SKIP_TABLE_CREATION"]) {
            // Advisory locks span the database, so the ids of all schemas come from one sequence.
            table.query(
                "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
                &[],
            )?;
            let columns = "id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text";
            table.query(
                &format!("CREATE TABLE IF NOT EXISTS {} ({columns})", table.name),
                &[],
            )?;
        }
        if !arguments.enabled("skip_index_creation", &["PG_SKIP_INDEX_CREATION"]) {
            let index = quote(
                arguments
                    .text("index_name", &["PG_INDEX_NAME"])
                    .unwrap_or("states_by_name"),
            );
            table.query(
                &format!(
                    "CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {} (name)",
                    table.name
                ),
                &[],
            )?;
        }
        Ok(table)
    }

    fn query(&self, sql: &str, parameters: &[&str]) -> Result<Vec<Row>> {
        let typed: Vec<_> = parameters
            .iter()
            .map(|text| (text as &(dyn ToSql + Sync), Type::TEXT))
            .collect();
        match runtime().block_on(async {
            tokio::time::timeout(REQUEST_TIMEOUT, self.client.query_typed(sql, &typed)).await
        }) {
            Ok(rows) => rows.map_err(|error| self.failed(&error)),
            Err(_) => {
                Err(Diagnostic::error("PostgreSQL does not answer").detail(self.database.clone()))
            }
        }
    }

    /// The first column of the first row.
    fn value<T: for<'a> tokio_postgres::types::FromSql<'a>>(
        &self,
        sql: &str,
        parameters: &[&str],
    ) -> Result<Option<T>> {
        let rows = self.query(sql, parameters)?;
        rows.first()
            .map_or(Ok(None), |row| row.try_get(0))
            .map_err(|error| self.failed(&error))
    }

    fn failed(&self, error: &tokio_postgres::Error) -> Diagnostic {
        // The rest of a server's error can quote the row, which is the state.
        let reason = error
            .as_db_error()
            .map_or_else(|| causes(error), |error| error.message().to_owned());
        Diagnostic::error("PostgreSQL refused a request")
            .detail(format!("{}: {reason}.", self.database))
    }

    fn try_lock(&self, id: i64) -> Result<bool> {
        Ok(self.value(&format!("SELECT pg_try_advisory_lock({id}::bigint)"), &[])? == Some(true))
    }

    fn unlock(&self, id: i64) -> Result<()> {
        self.query(&format!("SELECT pg_advisory_unlock({id}::bigint)"), &[])
            .map(drop)
    }
}

impl Backend for Arc<Table> {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        let rows = self.query(&format!("SELECT name FROM {}", self.name), &[])?;
        Ok(rows.iter().filter_map(|row| row.try_get(0).ok()).collect())
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        Ok(Box::new(Workspace {
            table: self.clone(),
            name: workspace.to_owned(),
            locked_id: None,
        }))
    }
}

impl Workspace {
    /// Makes the row if need be, so that a first apply does not hold up every other workspace.
    fn lock_row(&mut self) -> Result<bool> {
        let table = &self.table;
        let find = || {
            table.value::<i64>(
                &format!("SELECT id::bigint FROM {} WHERE name = $1", table.name),
                &[&self.name],
            )
        };
        if find()?.is_none() {
            let empty = state::encode(&State {
                lineage: uuid::Uuid::new_v4().to_string(),
                ..State::default()
            });
            let insert = format!(
                "INSERT INTO {} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO NOTHING",
                table.name
            );
            table.query(&insert, &[&self.name, &String::from_utf8_lossy(&empty)])?;
        }
        self.locked_id = match find()? {
            Some(id) if table.try_lock(id)? => Some(id),
            _ => None,
        };
        Ok(self.locked_id.is_some())
    }
}

impl Store for Workspace {
    fn location(&self) -> String {
        format!(
            "{}/{}/{}",
            self.table.database,
            self.table.name.replace('"', ""),
            self.name
        )
    }

    fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let sql = format!("SELECT data FROM {} WHERE name = $1", self.table.name);
        Ok(self
            .table
            .value(&sql, &[&self.name])?
            .map(String::into_bytes))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let sql = format!(
            "INSERT INTO {} (name, data) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET data = $2",
            self.table.name
        );
        self.table
            .query(&sql, &[&self.name, &String::from_utf8_lossy(bytes)])
            .map(drop)
    }

    fn delete(&mut self) -> Result<()> {
        self.table
            .query(
                &format!("DELETE FROM {} WHERE name = $1", self.table.name),
                &[&self.name],
            )
            .map(drop)
    }

    fn lock(&mut self, _: &LockInfo) -> Result<(), LockError> {
        // Others mostly hold the creation lock for an instant, on the way to some other workspace.
        let mut attempts = 0;
        while !self.table.try_lock(CREATION_LOCK)? {
            attempts += 1;
            if attempts == 10 {
                return Err(LockError::Held(None));
            }
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        let locked = self.lock_row();
        self.table.unlock(CREATION_LOCK)?;
        if locked? {
            Ok(())
        } else {
            Err(LockError::Held(None))
        }
    }

    fn unlock(&mut self, _: &LockInfo) -> Result<()> {
        match self.locked_id.take() {
            Some(id) if !self.table.client.is_closed() => self.table.unlock(id),
            _ => Ok(()),
        }
    }

    fn force_unlock(&mut self, _: &str) -> Result<()> {
        Err(Diagnostic::error("A pg state cannot be unlocked by force")
            .detail("Its lock belongs to a database session, and ends when that session does.")
            .help("`SELECT pid FROM pg_locks WHERE locktype = 'advisory'` finds the session."))
    }
}
