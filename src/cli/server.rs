//! `streamcert server`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use reqwest::header::HeaderName;
use reqwest::{Method, Url};
use serde_json::{Map, Value, json};

use super::interrupt::Interrupt;
use super::options::Options;
use super::output::say;
use super::replay::Words;
use super::request;
use super::routes::Route;
use super::run::ActiveRun;
use super::saved::SaveFolder;
use super::transport::{TransportArgs, parse_server_url};
use crate::dialect::Dialect;
use crate::harness::gateway::Upstream;
use crate::harness::load::Load;
use crate::harness::probe::{EndedProbe, Rig, Scope};
use crate::harness::{discovery, selection, server};
use crate::net::client::Client;
use crate::net::socket::is_socket;
use crate::net::transport::Redirects;
use crate::net::{bounds, http};
use crate::report::render::printable;
use crate::report::{Kind, Report};

/// The most requests in one load run.
const MOST_LOAD: usize = 100_000;
/// The most that `--long` may be.
const LONGEST: Duration = Duration::from_secs(3600);

#[derive(Debug, clap::Args)]
pub(super) struct ServerArgs {
    /// The base URL that the dialect's SDK takes, or the full endpoint. With ws:// or wss://, every turn is on a WebSocket
    url: String,
    /// The model to ask for [default: the first that the server lists]
    #[arg(long, short)]
    model: Option<String>,
    /// A header for every request. If you give no credential at all, the dialect's usual variable has the key
    #[arg(long, short = 'H', value_name = "K: V")]
    header: Vec<String>,
    /// A header whose value a shell command prints afresh for each request
    #[arg(long, value_name = "K: COMMAND")]
    header_command: Vec<String>,
    /// The `agentId` to send
    #[arg(long, value_name = "ID")]
    agent_id: Option<String>,
    /// The request's method. With GET, the members of the body go in the query
    #[arg(long)]
    method: Option<String>,
    /// The request's body as JSON, or @FILE, with {{prompt}}, {{id}} and {{model}} in its strings
    #[arg(long, value_name = "TEMPLATE")]
    body: Option<String>,
    /// Listen here as the model behind the server: PORT on loopback, or HOST:PORT
    #[arg(long, value_name = "ADDR", value_parser = http::address)]
    upstream: Option<SocketAddr>,
    /// With --upstream, test that a stream, and a silence in one, can last this long
    #[arg(long, value_name = "DURATION")]
    long: Option<String>,
    /// Find the dialects that the server speaks, and certify each. No key is taken from the environment
    #[arg(long, conflicts_with_all = ["dialect", "chosen", "body"])]
    all_dialects: bool,
    /// Never try a WebSocket, as Codex does not with a provider that lacks `supports_websockets`
    #[arg(long)]
    no_websocket: bool,
    /// Keep each raw stream in this folder, for `check`, in place of those of the last run. With --redact, none is kept
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Add a load probe with this many streams at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=10_000))]
    concurrency: Option<u16>,
    /// The load probe's requests on each of its streams
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,
    #[command(flatten)]
    transport: TransportArgs,
    #[command(flatten)]
    options: Options,
}

impl ServerArgs {
    fn load(&self, run: &ActiveRun, url: &Url) -> anyhow::Result<Option<Load>> {
        if self.concurrency.is_none() && self.repeat.is_none() {
            return Ok(None);
        }
        let concurrency = usize::from(self.concurrency.unwrap_or(1));
        let repeat = self.repeat.unwrap_or(1) as usize;
        ensure!(
            concurrency * repeat <= MOST_LOAD,
            "--concurrency times --repeat is past the limit of {MOST_LOAD} requests"
        );
        let pool = self.transport.resolve(run)?.client_with_pool(url, Redirects::WithinOrigin, concurrency)?;
        Ok(Some(Load { concurrency, repeat, pool }))
    }

    fn long(&self, configured: Option<&str>) -> anyhow::Result<Option<Duration>> {
        let time = self.long.as_deref().or(configured).map(bounds::duration).transpose().context("--long")?;
        ensure!(
            time.is_none_or(|time| (Duration::from_secs(1)..=LONGEST).contains(&time)),
            "--long takes from 1s to 1h"
        );
        Ok(time)
    }

    fn upstream(&self, configured: Option<&str>) -> anyhow::Result<Option<SocketAddr>> {
        match (self.upstream, configured) {
            (None, Some(address)) => http::address(address).map(Some).map_err(|why| anyhow!("`upstream`: {why}")),
            (given, _) => Ok(given),
        }
    }
}

async fn client(args: &ServerArgs, run: &ActiveRun, route: &Route) -> anyhow::Result<Client> {
    let config = &run.config;
    let Route { url, dialect, model, .. } = route.clone();
    let api = &dialect.spec().api;
    if let Some(second_user) = &config.app.second_user {
        // They are checked, and made secret, before any probe uses them.
        request::headers(second_user, &[], &run.secrets)?;
    }
    let usual = if dialect == Dialect::plain() { "GET" } else { "POST" };
    let method =
        args.method.as_deref().or(config.method.as_deref()).or(api.method).unwrap_or(usual).to_ascii_uppercase();
    let tries_sockets = api.socket.is_some() && !args.no_websocket;
    ensure!(!is_socket(&url) || api.socket.is_some(), "{dialect} is not spoken on a WebSocket; give an http:// URL");
    ensure!(!is_socket(&url) || tries_sockets, "--no-websocket does not go with the URL of a WebSocket");
    let transport = args.transport.resolve(run)?;
    let mut client = Client {
        http: transport.client(&url, Redirects::WithinOrigin)?,
        upgrades: tries_sockets.then(|| transport.client_for_upgrades(&url)).transpose()?,
        dialect,
        url,
        method: Method::from_bytes(method.as_bytes()).context("--method")?,
        model: model.clone().unwrap_or_else(|| if api.is_model() { "default" } else { "" }.to_owned()),
        agent_id: args.agent_id.clone().or(config.agent_id.clone()),
        headers: request::headers(&config.headers, &args.header, &run.secrets)?,
        commands: request::header_commands(config, &args.header_command)?,
        template: request::template(args.body.as_deref(), config, api, &run.secrets)?,
        bounds: run.bounds,
        secrets: Arc::clone(&run.secrets),
        learned: Default::default(),
    };
    ensure!(
        !dialect.is_declared() || client.request(&client.ask("", 1)).is_some(),
        "{} does not say how to ask for a stream; give it a `[request]` with a `body`, or give --body",
        dialect.argument()
    );
    // The user has not said whose server this is, and each vendor's key is for that vendor alone.
    if !args.all_dialects {
        request::add_key_from_environment(&mut client)?;
    }
    if model.is_none()
        && api.is_model()
        && client.template.is_none()
        && let Some(listed) = client.first_model().await
    {
        let shown = printable(&run.secrets.masked(&listed));
        say(&format!("no --model was given, so the first that the server lists is used: {shown}"));
        client.model = listed;
    }
    Ok(client)
}

/// A client for each route that is to be certified.
async fn clients(args: &ServerArgs, run: &ActiveRun, given: Route) -> anyhow::Result<Vec<(Route, Client)>> {
    let has_routes = !run.config.routes.is_empty();
    ensure!(!(has_routes && args.all_dialects), "--all-dialects does not go with the config's routes");
    if !has_routes {
        given.require_judged(run)?;
    }
    if args.all_dialects {
        return served(args, run, given).await;
    }
    let mut all = Vec::new();
    for route in if has_routes { given.configured(run)? } else { vec![given] } {
        let client = client(args, run, &route).await?;
        all.push((route, client));
    }
    Ok(all)
}

async fn served(args: &ServerArgs, run: &ActiveRun, mut given: Route) -> anyhow::Result<Vec<(Route, Client)>> {
    ensure!(run.dialect.is_none(), "--all-dialects does not go with the config's `dialect` or `for`");
    ensure!(!is_socket(&given.url), "--all-dialects needs an http:// or https:// URL");
    given.model = Some(client(args, run, &given).await?.model);
    let mut all = Vec::new();
    for route in given.in_each_dialect() {
        let client = client(args, run, &route).await?;
        if discovery::is_served(&client).await? {
            all.push((route, client));
        }
    }
    ensure!(
        !all.is_empty(),
        "no dialect is answered at this URL; check it, and give a key with --header if one is needed"
    );
    say(&format!("the server speaks {}", Dialect::list(all.iter().map(|(route, _)| route.dialect))));
    Ok(all)
}

/// One route, ready to be certified.
struct Certifying {
    route: Route,
    rig: Arc<Rig>,
    /// The command that runs its probes again.
    again: String,
    /// The place in the report of its first probe.
    first_place: usize,
    folder: Option<SaveFolder>,
}

impl Certifying {
    async fn run(&self, run: &ActiveRun) {
        let done = |place, EndedProbe { mut entry, exchanges, upstream, .. }| {
            if let Some(folder) = &self.folder {
                folder.keep(&entry.id, exchanges, upstream);
            }
            entry.explanation_mut().reproduce = Some(format!("{} --case {}", self.again, entry.id));
            entry.id = self.route.case_id(&entry.id);
            run.add(self.first_place + place, entry);
        };
        self.rig.upstream.iter().for_each(|upstream| upstream.begin_route(self.route.dialect));
        server::run(&self.rig, &run.policy, &done).await;
    }
}

fn rig(
    args: &ServerArgs,
    run: &ActiveRun,
    client: Client,
    upstream: Option<Arc<Upstream>>,
) -> anyhow::Result<Arc<Rig>> {
    ensure!(
        upstream.is_none() || client.dialect != Dialect::plain(),
        "--upstream needs a dialect that carries a model's answer, and `sse` does not"
    );
    ensure!(
        upstream.is_none() || client.template.as_ref().is_none_or(|body| body.to_string().contains("{{prompt}}")),
        "the body template has no {{{{prompt}}}}"
    );
    let scope = Scope {
        load: args.load(run, &client.url)?,
        long: args.long(run.config.long.as_deref())?,
        is_for_agent: run.policy.chosen.as_ref().is_some_and(|chosen| chosen.is_agent_of(client.dialect)),
    };
    ensure!(
        scope.long.is_none() || upstream.is_some(),
        "--long needs --upstream, because only the kit's model takes that long"
    );
    let rig = Rig::new(client, upstream, run.config.app.clone(), scope);
    ensure!(
        !rig.scope.is_for_agent || rig.relays_requests(),
        "a coding agent writes its own requests, so --for does not go with a body template or an `[app]` that has a prompt or tools"
    );
    rig.client.dialect.caveat().into_iter().for_each(|caveat| say(&format!("note: {caveat}")));
    selection::unused_settings(&rig).iter().for_each(|unused| say(&format!("warning: {unused}")));
    Ok(rig)
}

pub(super) async fn run(mut args: ServerArgs) -> anyhow::Result<u8> {
    let seed = args.options.seed.unwrap_or(0);
    let run = ActiveRun::new(std::mem::take(&mut args.options))?;
    let config = &run.config;
    let given = Route::given(&run, parse_server_url(&args.url)?, args.model.clone().or(config.model.clone()));
    let report = Report { seed, ..Report::new(Kind::Server, request::public_url(&given.url, &run.secrets)) };
    config.app.validate()?;
    if run.output.redact && args.save.take().is_some() {
        say("warning: no stream is saved, because --redact leaves out all content");
    }

    let address = args.upstream(config.upstream.as_deref())?;
    let upstream =
        address.map(|address| Upstream::start(address, Arc::clone(&run.secrets), seed)).transpose()?.map(Arc::new);
    let interrupt = Interrupt::listen();
    let Some(clients) = interrupt.unless(clients(&args, &run, given.clone())).await.transpose()? else {
        return run.conclude(run.report(Report { partial: true, ..report }, ().into()));
    };
    let mut all = Vec::new();
    let mut total = 0;
    for (route, client) in clients {
        let again = reproduce(&args, &run, &given, &client);
        let rig = rig(&args, &run, client, upstream.clone())?;
        if rig.scope.is_for_agent && rig.client.upgrades.is_some() {
            interrupt.unless(rig.client.prefer_socket()).await;
        }
        let ids: Vec<_> = selection::selected(&rig, &run.policy).iter().map(|probe| probe.id).collect();
        let path = args.save.as_ref().map(|folder| folder.join(route.name.as_deref().unwrap_or_default()));
        let folder = path.map(|path| SaveFolder::prepare(path, &ids, route.dialect, &run)).transpose()?;
        all.push(Certifying { route, rig, again, first_place: total, folder });
        total += ids.len();
    }
    run.expect(total);
    let each_in_turn = async {
        for certifying in &all {
            certifying.run(&run).await;
        }
    };
    let partial = interrupt.unless(each_in_turn).await.is_none();

    let mut options = match &all[..] {
        [only] if only.route.name.is_none() => settings_of(&only.rig.client),
        several => {
            json!({"routes": Map::from_iter(several.iter().map(|it| (it.route.name.clone().unwrap_or_default(), settings_of(&it.rig.client))))})
        }
    };
    options["upstream"] = json!(address);
    options["concurrency"] = json!(args.concurrency);
    options["repeat"] = json!(args.repeat);
    options["long"] = json!(args.long.as_ref().or(config.long.as_ref()));
    let status = run.conclude(run.report(Report { partial, ..report }, options));
    all.into_iter().filter_map(|certifying| certifying.folder).try_for_each(|folder| folder.write(&run.secrets))?;
    status
}

/// What a report records of how a route was asked.
fn settings_of(client: &Client) -> Value {
    json!({
        "dialect": client.dialect.id(), "model": client.model, "endpoint": client.endpoint().path(),
        "websocket": client.is_on_socket(), "method": client.method.as_str(), "headers": client.header_names().map(HeaderName::as_str).collect::<Vec<_>>(),
    })
}

/// The command for this run, with a placeholder for each value that may be a credential.
fn reproduce(args: &ServerArgs, run: &ActiveRun, given: &Route, client: &Client) -> String {
    const HIDDEN: &str = "...";
    let name_only = |header: &String| format!("{}: {HIDDEN}", header.split(':').next().unwrap_or_default());
    // A config's routes are run again together, and take what they leave out from the command.
    let (url, dialect, model) = match &run.config.routes[..] {
        [] => (&client.url, Some(client.dialect), Some(&client.model).filter(|model| !model.is_empty())),
        _ => (&given.url, run.dialect, given.model.as_ref()),
    };
    Words::of_kit("server")
        .words([request::public_url(url, &run.secrets)])
        .flag("--dialect", dialect.map(Dialect::argument))
        .flag("--model", model)
        .flag("--header", args.header.iter().map(name_only))
        .flag("--header-command", args.header_command.iter().map(name_only))
        .flag("--agent-id", &args.agent_id)
        .flag("--method", &args.method)
        .flag("--body", args.body.as_deref().map(|body| if body.starts_with('@') { body } else { HIDDEN }))
        .flag("--upstream", args.upstream)
        .flag("--long", &args.long)
        .flag("--concurrency", args.concurrency)
        .flag("--repeat", args.repeat)
        .flag("--proxy", args.transport.proxy.as_ref().map(|_| HIDDEN))
        .flag("--ca-cert", args.transport.ca_cert.as_ref().map(|path| path.display()))
        .words(args.no_websocket.then_some("--no-websocket"))
        .words(args.transport.http2.then_some("--http2"))
        .then(&run.repeated)
        .line()
}
