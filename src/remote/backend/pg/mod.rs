//! The `pg` backend: a row for each workspace, locked by an advisory lock on the row's id.

mod connection;
mod session;
mod tls;
mod workspace;

use std::sync::Arc;

use parking_lot::Mutex;

use super::arguments::Arguments;
use super::settings::Kind;
use super::settings::Shape::{Flag, Text};
use super::{Backend, Result, Store};
use connection::Database;
use session::Session;
use workspace::Workspace;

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
    place: |arguments, workspace| {
        let database = connection::configure(arguments)?.name;
        let (schema, table) = schema_and_table(arguments);
        Ok(format!("{database}/{schema}.{table}/{workspace}"))
    },
    placed_by: &["conn_str", "schema_name", "table_name"],
    open: |arguments| Ok(Box::new(Arc::new(Table::open(arguments)?))),
};

struct Table {
    database: Database,
    /// One connection for everything, until it drops.
    session: Mutex<Arc<Session>>,
    /// With its schema, quoted.
    name: String,
    /// The table of journals in the same schema, named likewise.
    journal_name: String,
    may_create_tables: bool,
}

fn quote(identifier: &str) -> String {
    format!("\"{}\"", identifier.replace('"', "\"\""))
}

fn schema_and_table<'a>(arguments: &Arguments<'a>) -> (&'a str, &'a str) {
    let schema = arguments.text("schema_name", &["PG_SCHEMA_NAME"]);
    let table = arguments.text("table_name", &["PG_TABLE_NAME"]);
    (
        schema.unwrap_or("terraform_remote_state"),
        table.unwrap_or("states"),
    )
}

impl Table {
    fn open(arguments: &Arguments<'_>) -> Result<Self> {
        let database = connection::configure(arguments)?;
        let session = Arc::new(Session::open(&database)?);
        let (schema, name) = schema_and_table(arguments);
        let table = Table {
            database,
            session: Mutex::new(session.clone()),
            name: format!("{}.{}", quote(schema), quote(name)),
            journal_name: format!("{}.planwalk_journal", quote(schema)),
            may_create_tables: !arguments
                .enabled("skip_table_creation", &["PG_SKIP_TABLE_CREATION"]),
        };
        // Even `IF NOT EXISTS` needs the right to create, which a reader may lack.
        if !session
            .query(
                "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = $2",
                &[schema, name],
            )?
            .is_empty()
        {
            return Ok(table);
        }
        if !arguments.enabled("skip_schema_creation", &["PG_SKIP_SCHEMA_CREATION"])
            && session
                .query("SELECT 1 FROM pg_namespace WHERE nspname = $1", &[schema])?
                .is_empty()
        {
            session.query(
                &format!("CREATE SCHEMA IF NOT EXISTS {}", quote(schema)),
                &[],
            )?;
        }
        if table.may_create_tables {
            // Advisory locks span the database, so the ids of all schemas come from one sequence.
            session.query(
                "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
                &[],
            )?;
            let columns = "id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') PRIMARY KEY, name text UNIQUE, data text";
            session.query(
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
            session.query(
                &format!(
                    "CREATE UNIQUE INDEX IF NOT EXISTS {index} ON {} (name)",
                    table.name
                ),
                &[],
            )?;
        }
        Ok(table)
    }

    /// The connection, made anew if it has dropped.
    fn session(&self) -> Result<Arc<Session>> {
        let mut session = self.session.lock();
        if session.is_closed() {
            *session = Arc::new(Session::open(&self.database)?);
        }
        Ok(session.clone())
    }
}

impl Backend for Arc<Table> {
    fn named_workspaces(&self) -> Result<Vec<String>> {
        let sql = format!("SELECT name FROM {}", self.name);
        let rows = self.session()?.query(&sql, &[])?;
        Ok(rows.iter().filter_map(|row| row.try_get(0).ok()).collect())
    }

    fn store(&self, workspace: &str) -> Result<Box<dyn Store>> {
        Ok(Box::new(Workspace::new(self.clone(), workspace)))
    }
}
