// Writes and sends a bucket's events. It does not depend on the test runner.

/** The message in which S3 tells of these keys. */
export function s3Message(bucket, keys, eventName = "ObjectCreated:Put") {
  const encode = (key) => encodeURIComponent(key).replaceAll("%20", "+");
  const recordOf = (key) => ({ eventName, s3: { bucket: { name: bucket }, object: { key: encode(key) } } });
  return JSON.stringify({ Records: keys.map(recordOf) });
}

/** Resolves to the status of the answer. */
export async function postEvents({ url, token }, body, signal) {
  const response = await fetch(url, { method: "POST", headers: { authorization: `Bearer ${token}` }, body, signal });
  await response.arrayBuffer();
  return response.status;
}
