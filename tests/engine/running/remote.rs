//! Two clones that share an `s3` backend, served by moto on loopback.

use std::net::TcpListener;

use super::{APP, APPLY, Background, SECRET, assert_kept, ids, project};
use crate::common::Sandbox;
use crate::tools::moto;

on_both_engines!(a_fresh_clone_resumes_and_the_lock_keeps_others_out, a_run_that_was_overtaken_deletes_nothing);

const SERVER: &str = "
import threading
from moto.server import ThreadedMotoServer
server = ThreadedMotoServer(ip_address='127.0.0.1', port=0, verbose=False)
server.start()
print('port', server.get_host_and_port()[1], 'is ready', flush=True)
threading.Event().wait()
";

/// The server, and two checkouts of one project that keeps its state there.
fn clones(name: &str) -> (Background, [Sandbox; 2]) {
    let clones =
        [(); 2].map(|()| project(name, APP).env("AWS_ACCESS_KEY_ID", "test").env("AWS_SECRET_ACCESS_KEY", "test"));
    let mut server = Background::start(clones[0].program(moto().join("bin/python")).args(["-c", SERVER]));
    server.until_it_says("is ready");
    let text = server.text();
    let port = text.lines().find_map(|line| line.strip_prefix("port ")?.strip_suffix(" is ready")).unwrap();
    let url = format!("http://127.0.0.1:{port}");
    ureq::Agent::config_builder().proxy(None).build().new_agent().put(format!("{url}/states")).send_empty().unwrap();
    let backend = format!(
        r#"backend "s3" {{
          bucket                      = "states"
          key                         = "${{recipe.name}}.tfstate"
          region                      = "us-east-1"
          endpoints                   = {{ s3 = "{url}", sts = "{url}", iam = "{url}" }}
          use_path_style              = true
          use_lockfile                = true
          skip_credentials_validation = true
          skip_metadata_api_check     = true
          skip_requesting_account_id  = true
        }}"#
    );
    clones.iter().for_each(|clone| clone.prepend("recipes/app.hcl", &backend));
    (server, clones)
}

fn pulled(clone: &Sandbox) -> std::collections::BTreeMap<String, String> {
    ids(&clone.run("exec app -- state pull").succeeds().stdout)
}

fn a_fresh_clone_resumes_and_the_lock_keeps_others_out(name: &str) {
    let (_server, [first, second]) = clones(name);
    first.edit("library/c/main.tf", "  provisioner", "  lifecycle {\n    precondition {\n      condition = var.token == \"\"\n      error_message = \"Not on this machine.\"\n    }\n  }\n  provisioner");
    let run = first.apply_until("b");
    second.run(APPLY).fails().says("Error acquiring the state lock");
    assert!(!second.exists("log"));
    first.remove("hold-b");
    run.finish().fails().says("Not on this machine");
    let before = pulled(&first);

    std::fs::remove_dir_all(second.path(".assemble")).unwrap();
    second.remove("token");
    second.run(APPLY).succeeds().says("reaches stage 3 of 3").never_says(SECRET);
    assert_eq!((first.log(), second.log()), ("a b token".to_owned(), "c".to_owned()));
    assert_eq!(second.run("output app token").stdout, format!("{SECRET}\n"));
    assert_kept(&before, &pulled(&second));
}

fn a_run_that_was_overtaken_deletes_nothing(name: &str) {
    let (_server, [slow, fast]) = clones(name);
    // It answers nobody until the other run is done.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let wait =
        format!("{{\nwait \"door\" {{ url = \"http://{}/\" }}\nmodules = [\"b\"]\n}}", listener.local_addr().unwrap());
    [&slow, &fast].iter().for_each(|clone| clone.edit("recipes/app.hcl", "{ modules = [\"b\"] }", &wait));
    let mut run = Background::start(&mut slow.command("apply app --auto-approve --allow-destroy"));
    run.until_it_says("Waiting up to");
    fast.run("apply app --auto-approve --skip-waits").succeeds();
    let before = pulled(&fast);
    super::serve(listener, |_| true);
    run.finish().succeeds().says("0 destroyed");
    assert_eq!(pulled(&slow), before);
    assert_eq!((slow.log(), fast.log()), ("a".to_owned(), "b token c".to_owned()));
}
