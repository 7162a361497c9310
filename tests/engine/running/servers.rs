//! Servers on this machine that a test starts: for `wait` steps, and to keep states.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Signal, geteuid};

use super::Background;
use crate::common::{Run, Sandbox};
use crate::tools::{conda, moto};

pub struct Request {
    pub method: String,
    pub target: String,
    headers: HashMap<String, String>,
    body: Vec<u8>,
}

impl Request {
    fn read(stream: &TcpStream) -> Option<Self> {
        let mut reader = BufReader::new(stream);
        let mut head = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = head.next()?;
        let pair = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()));
        let headers: HashMap<_, _> = head.filter_map(pair).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let mut words = first.split(' ').map(str::to_owned);
        Some(Self { method: words.next()?, target: words.next()?, headers, body })
    }

    /// By its name in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }
}

/// A status, a body, and lines for the head.
pub struct Answer(pub u16, pub Vec<u8>, pub String);

impl Answer {
    pub fn of(status: u16) -> Self {
        Self(status, Vec::new(), String::new())
    }
}

pub fn listen() -> (TcpListener, SocketAddr) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    (listener, address)
}

/// Answers HTTP requests, one at a time.
pub fn serve(listener: TcpListener, mut answer: impl FnMut(&Request) -> Answer + Send + 'static) {
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let Some(request) = Request::read(&stream) else { continue };
            let Answer(status, body, lines) = answer(&request);
            let head =
                format!("HTTP/1.1 {status} Test\r\n{lines}Content-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
}

const MOTO: &str = "
import threading
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer(ip_address='127.0.0.1', port=0, verbose=False)
server.start()
print('port', server.get_host_and_port()[1], 'is ready', flush=True)
threading.Event().wait()
";

/// The user that runs PostgreSQL in place of root, which it refuses.
const NOBODY: u32 = 65534;

/// A server that keeps states and their locks.
pub struct Store {
    /// A `backend` block in which `NAME` stands for one state's name.
    block: String,
    server: Option<(Background, Sandbox)>,
}

impl Store {
    pub fn block(&self, name: &str) -> String {
        self.block.replace("NAME", name)
    }

    pub fn http() -> Self {
        let (listener, address) = listen();
        let (mut states, mut locks) = (HashMap::<String, Vec<u8>>::new(), HashMap::<String, Vec<u8>>::new());
        serve(listener, move |Request { method, target, body, .. }| {
            let name = target.split('?').next().unwrap().to_owned();
            match method.as_str() {
                "GET" => {
                    return states
                        .get(&name)
                        .map_or(Answer::of(404), |state| Answer(200, state.clone(), String::new()));
                }
                "LOCK" if locks.contains_key(&name) => return Answer(423, locks[&name].clone(), String::new()),
                "LOCK" => locks.insert(name, body.clone()),
                "UNLOCK" => locks.remove(&name),
                "POST" => states.insert(name, body.clone()),
                _ => return Answer::of(405),
            };
            Answer::of(200)
        });
        let settings = ["address", "lock_address", "unlock_address"];
        let settings = settings.map(|key| format!("{key} = \"http://{address}/NAME\"\n")).concat();
        Self { block: format!("backend \"http\" {{\n{settings}}}"), server: None }
    }

    pub fn s3() -> Self {
        let home = Sandbox::new("");
        let mut server = Background::start(home.program(moto().join("bin/python")).args(["-c", MOTO]));
        server.until_it_says("is ready");
        let text = server.text();
        let port = text.lines().find_map(|line| line.strip_prefix("port ")?.strip_suffix(" is ready")).unwrap();
        let url = format!("http://127.0.0.1:{port}");
        ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent()
            .put(format!("{url}/states"))
            .send_empty()
            .unwrap();
        let block = format!(
            r#"backend "s3" {{
              bucket                      = "states"
              key                         = "NAME.tfstate"
              region                      = "us-east-1"
              endpoints                   = {{ s3 = "{url}", sts = "{url}", iam = "{url}" }}
              use_path_style              = true
              use_lockfile                = true
              skip_credentials_validation = true
              skip_metadata_api_check     = true
              skip_requesting_account_id  = true
            }}"#
        );
        Self { block, server: Some((server, home)) }
    }

    /// It listens on a socket in its own folder, and on no port.
    pub fn pg() -> Self {
        let (home, mut prefix) = (Sandbox::new(""), conda("postgresql", &["postgresql=18"]));
        let is_root = geteuid().is_root();
        if is_root {
            // The tools may lie in a folder that only root can enter.
            Run::of(home.program("cp").arg("-a").arg(&prefix).arg("programs")).succeeds();
            prefix = home.path("programs");
            std::os::unix::fs::chown(home.root(), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        let program = |name: &str| {
            let mut command = Command::new(prefix.join("bin").join(name));
            command.env_clear().current_dir(home.root()).args(["-D", "data"]);
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        Run::of(program("initdb").args(["--username=test", "--auth=trust", "--no-sync"])).succeeds();
        let mut server = Background::start(program("postgres").args(["-F", "-h", "", "-k"]).arg(home.root()));
        server.until_it_says("ready to accept connections");
        let address = format!("host={} port=5432 user=test dbname=postgres sslmode=disable", home.root().display());
        let block = format!("backend \"pg\" {{\nconn_str = \"{address}\"\nschema_name = \"NAME\"\n}}");
        Self { block, server: Some((server, home)) }
    }
}

impl Drop for Store {
    /// A PostgreSQL that is killed leaves its shared memory behind.
    fn drop(&mut self) {
        if let Some((mut server, _home)) = self.server.take() {
            server.signal(Signal::TERM);
            _ = server.child.wait();
        }
    }
}
