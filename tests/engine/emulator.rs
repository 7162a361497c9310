//! A shipped AWS recipe, applied stage by stage to moto on loopback.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::common::{Sandbox, repository};
use crate::tools::moto;

struct Moto {
    server: Child,
    port: u16,
}

impl Moto {
    fn start() -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new(moto().join("bin/moto_server"));
        command.args(["--host", "127.0.0.1", "--port", &port.to_string()]).env("AWS_EC2_METADATA_DISABLED", "true");
        let mut moto = Self { server: command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(), port };
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(moto.server.try_wait().unwrap().is_none(), "moto has ended");
            std::thread::sleep(Duration::from_millis(200));
        }
        moto
    }
}

impl Drop for Moto {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

#[test]
fn an_aws_recipe_applies_converges_and_is_destroyed() {
    const RECIPE: &str = "aws/singlemongoalbed";
    let moto = Moto::start();
    let project = Sandbox::shipped()
        .with_engines()
        .env("AWS_ENDPOINT_URL", format!("http://127.0.0.1:{}", moto.port))
        .env("AWS_ACCESS_KEY_ID", "test")
        .env("AWS_SECRET_ACCESS_KEY", "test");
    project.write(
        &format!("vars/{RECIPE}.tfvars"),
        std::fs::read(repository().join("tests/engine/mocks/aws.tfvars")).unwrap(),
    );
    let types = || -> Vec<String> {
        let state: serde_json::Value = serde_json::from_str(&project.read(&format!("state/{RECIPE}.tfstate"))).unwrap();
        state["resources"]
            .as_array()
            .unwrap()
            .iter()
            .map(|resource| resource["type"].as_str().unwrap().to_owned())
            .collect()
    };

    let apply = format!("apply {RECIPE} --auto-approve --skip-waits");
    project.run(&apply).succeeds().says("stage 7 of 7").says("0 destroyed").never_says("a new plan still differs");
    assert_eq!(types().iter().filter(|name| *name == "aws_lb").count(), 2);
    project.run(&apply).succeeds().says("0 added, 0 changed, 0 destroyed");
    project.run(&format!("destroy {RECIPE} --auto-approve")).succeeds();
    assert_eq!(types(), [""; 0]);
}
