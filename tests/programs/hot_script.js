// `hot` is called by `middle`, through a builtin, from `outer`, which runs once and is interpreted.
function hot(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (value * 31 + i) % 1000003;
  return value;
}

function middle(count) {
  return hot(count) + 1;
}

function outer() {
  const start = process.cpuUsage();
  while (process.cpuUsage(start).user < 500000) [2000000].map(middle);
}

console.log(process.pid);
outer();
