# The local values that generated expressions read. Each reads only those before it.

bool    = true
number  = 2
string  = "web-1"
secret  = sensitive("hunter2")
list    = tolist(["b", "a", "c"])
numbers = tolist([10, 2, 2.5])
set     = toset(["web", "a", "10"])
map     = tomap({ a = "x", b = "y", name = "z" })
object  = { name = "db", size = 3, tags = tolist(["a", "b"]) }
objects = tolist([local.object, { name = "a", size = 1, tags = tolist(["c"]) }])
nested  = tolist([tolist(["a", "b"]), tolist(["c"])])

empty_list         = slice(local.list, 0, 0)
partly_secret_list = tolist(["a", local.secret])
partly_secret_map  = tomap({ a = "x", b = local.secret })
template           = "Hello, $${name}!"

# No plan knows these.
dynamic         = jsondecode(timestamp())
pending         = local.dynamic ? true : false
pending_string  = tostring(local.dynamic)
pending_number  = tonumber(local.dynamic)
pending_list    = local.pending ? local.list : null
pending_set     = local.pending ? local.set : null
pending_map     = local.pending ? local.map : null
pending_object  = local.pending ? local.object : null
pending_objects = local.pending ? local.objects : null

# A plan knows something of these.
prefixed            = "web-${local.pending_string}"
bounded             = local.pending ? 1 : 3
bounded_list        = local.pending ? local.list : tolist(["a"])
partly_pending_list = tolist(["a", local.pending_string])
partly_pending_set  = toset(["a", local.pending_string])
partly_pending_map  = tomap({ a = "x", b = local.pending_string })

# The key was made for these tests, and guards nothing.
ciphertext  = "vN0SqjKK5/oCntbZ/m+WHKqMRvSQry015XCuq1q3cXKO3Li7iAEySsYy5alYC1iuk+i5QYOWsOLuQWbe1XFlpaDTXvTZjV3lW5qH+GaYEacP4+mnYled+I3FHjTy1LbfnvMEmjBuQ5Vf8ryUB012pJCSKQeapZOGGEUKERuSOB0="
private_key = <<EOT
-----BEGIN RSA PRIVATE KEY-----
MIICXQIBAAKBgQDAoYYthA4kc9RBKgr4wqQAAgoCAxrflUaxp0tX8c61iZ1/Gswf
1YPgxpvQh2ZoBGzctpNvT4ZNDrJnVLb6qP0qnIfEItI0o524MPss0QASARB06h+p
v17O1HqLuAAq2B3gv+eW/GUH+jkYwlTw9iifibFOcanFGpotrq5R/NSV8QIDAQAB
AoGBAL3oAAIraE3jq2O68SohqdEgMYGeUgYOgq1uAsdm6qTqUM0YPBk+RE97Pe2t
LvZpNnG5xUw9mGerj5JzYBlqNHrwbsYKVfos8UOnmyJabmxsmOo7JW6JcrLqEL5r
sQWgfRz9YAeOlAhQXFYNivVjsFlYTb1VO6eU+idFbc+QXaRpAkEA8gxllaBd+qTi
4uKn1jcuK8Qyat0X1wQxLetw1zT+OgD/qe6BrzhpdiJgtY46Q91nNq7ix8g+OvMS
t4upWRaFswJBAMu776Da788FBMj4MBIWZ1wIR8ZJ1HxMhlFlZYZepsBiGf9YNniL
6lPr1ockUly38Iy8I87+yed7sbDA/l+uq8sCQFV6W0WD5KxnHljRgkP8KKn8F3H1
sj2UlWmKA8d8R2tkfuUb/WBLo7K8YTq8h4b/4TtGd3/mD1PyE2IOSDfV5FECQDHM
Tyc/PIyaim/hEkbpiPwa3ghetXxobBBrO2SbsCCoGfirBC107aLzq20++I7HOxn7
Rrlq18koF+e/VK3okP8CQQCzZG1UyyD6e0QUiJrpZNxtEqxKFKu1qIekIpJZIXis
3DvZ9/TNXNJ8vLLac4RAbGCELRvaSxkNymkFfDf7c2Wi
-----END RSA PRIVATE KEY-----
EOT
