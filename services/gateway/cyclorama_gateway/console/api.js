// Calls the REST API, with the token if the lab has one.

export function signIn(token) {
  sessionStorage.setItem("token", token);
}

export function call(path, body) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  if (body === undefined) return fetch(`/api/${path}`, { headers });
  headers["Content-Type"] = "application/json";
  return fetch(`/api/${path}`, { method: "POST", headers, body: JSON.stringify(body), keepalive: true });
}

// Runs `work` again and again, for as long as `wanted` holds. A hidden tab costs the lab nothing.
export async function repeat(work, pauseMs, wanted = () => true) {
  while (wanted()) {
    const fine = document.hidden || (await work().catch(() => false));
    await new Promise((resume) => setTimeout(resume, fine && !document.hidden ? pauseMs : 500));
  }
}
