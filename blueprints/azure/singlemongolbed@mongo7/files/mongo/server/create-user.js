db.createUser({
  user: db.getName(),
  pwd: process.env.MONGO_USER_PASSWORD,
  roles: ["readWrite", "dbAdmin"],
});
