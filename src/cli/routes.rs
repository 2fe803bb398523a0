//! The routes that one run of `server` certifies.

use std::collections::HashSet;

use anyhow::{bail, ensure};
use reqwest::Url;

use super::config::RouteConfig;
use super::run::ActiveRun;
use crate::check::Unjudged;
use crate::dialect::Dialect;
use crate::dialect::declared::Example;
use crate::net::socket::is_socket;

/// One endpoint of the server, with the model to ask for.
#[derive(Clone)]
pub(super) struct Route {
    /// `None` in a run of just this route.
    pub(super) name: Option<String>,
    pub(super) url: Url,
    pub(super) dialect: Dialect,
    pub(super) model: Option<String>,
}

impl Route {
    /// The one that the command line gives.
    pub(super) fn given(run: &ActiveRun, url: Url, model: Option<String>) -> Self {
        let by_path = Dialect::of_endpoint(url.path()).filter(|dialect| !dialect.spec().api.has_common_path);
        let of_client = run.policy.chosen.as_ref().and_then(|client| client.dialects().first().copied());
        let of_socket = Dialect::all().find(|dialect| is_socket(&url) && dialect.spec().api.socket.is_some());
        let dialect = run.dialect.or(by_path).or(of_client).or(of_socket).unwrap_or(Dialect::usual());
        Self { name: None, url, dialect, model }
    }

    /// Refuses the endpoint of a format that the kit does not judge, unless the user has said what it speaks.
    pub(super) fn require_judged(&self, run: &ActiveRun) -> anyhow::Result<()> {
        match Unjudged::of(Some(self.url.path()), []) {
            Some(format) if run.dialect.is_none() => bail!("{}: {format}", self.url.path()),
            _ => Ok(()),
        }
    }

    /// The same server in each dialect of a model.
    pub(super) fn in_each_dialect(&self) -> impl Iterator<Item = Self> {
        let dialects = Dialect::guessable().filter(|dialect| dialect.spec().api.is_model());
        dialects.map(|dialect| Self { name: Some(dialect.id().to_owned()), dialect, ..self.clone() })
    }

    /// Those of the config, with what each leaves out taken from this one. A chosen client gets those that it can read.
    pub(super) fn configured(&self, run: &ActiveRun) -> anyhow::Result<Vec<Self>> {
        let mut names = HashSet::new();
        let mut routes = Vec::new();
        for (RouteConfig { name, dialect, model, path }, number) in run.config.routes.iter().zip(1..) {
            let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
            ensure!(
                is_plain,
                "the name of route {number} must start with a letter or digit, and have only those and ._-"
            );
            ensure!(names.insert(name), "two routes are named {name}");
            let mut url = self.url.clone();
            url.set_path(path.as_deref().unwrap_or(self.url.path()));
            let mut route = Self::given(run, url, model.clone().or(self.model.clone()));
            match dialect {
                Some(id) if Example::named(id).is_some() => route.dialect = id.parse()?,
                Some(id) => route.dialect = Dialect::by_id(id)?,
                None => route.require_judged(run)?,
            }
            routes.push(Self { name: Some(name.clone()), ..route });
        }
        if let Some(client) = &run.policy.chosen {
            routes.retain(|route| client.dialects().contains(&route.dialect));
            ensure!(!routes.is_empty(), "no route of the config has a dialect that the client reads");
        }
        Ok(routes)
    }

    /// The id in the report of the probe `id`.
    pub(super) fn case_id(&self, id: &str) -> String {
        self.name.as_ref().map_or_else(|| id.to_owned(), |name| format!("{name}/{id}"))
    }
}
