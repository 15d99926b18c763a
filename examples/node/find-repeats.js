// Print each record's mean information and its repeats: node find-repeats.js HOST:PORT FASTA
// Made from the .proto files alone. The token comes from SEQBITS_TOKEN.
import { readFileSync } from "node:fs";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const CHUNK_BASES = 256 * 1024;
const [server, fasta] = process.argv.slice(2);

const protos = fileURLToPath(new URL("../../protos", import.meta.url));
const options = { includeDirs: [protos], longs: Number, arrays: true };
const { seqbits } = grpc.loadPackageDefinition(loader.loadSync("seqbits/v1/profile.proto", options));

const content = fasta.endsWith(".gz") ? gunzipSync(readFileSync(fasta)) : readFileSync(fasta);
const records = content.toString("latin1").split(/^>/m).slice(1).map((text) => {
  const [header, ...lines] = text.split(/\r?\n/);
  return { name: header.split(/\s/)[0], bases: Buffer.from(lines.join("")) };
});

function* requests() {
  const size = { records: records.length, bases: records.reduce((n, r) => n + r.bases.length, 0) };
  yield { header: size };
  for (const { name, bases } of records) {
    yield { sequences: { names: [name], starts: [0] } };
    for (let at = 0; at < bases.length; at += CHUNK_BASES) {
      yield { sequences: { bases: bases.subarray(at, at + CHUNK_BASES) } };
    }
  }
  yield { end: size };
}

// Plain text is for loopback only. Elsewhere use grpc.credentials.createSsl().
const client = new seqbits.v1.ProfileService(server, grpc.credentials.createInsecure());
const metadata = new grpc.Metadata();
metadata.set("authorization", `Bearer ${process.env.SEQBITS_TOKEN ?? ""}`);

// Write and read at the same time.
const call = client.Profile(metadata);
call.on("error", (error) => {
  console.error(error.details);
  process.exit(1);
});
Readable.from(requests()).pipe(call);

const regions = records.map(() => 0);
let record = 0;
for await (const { batch } of call) {
  batch?.regions?.records.forEach((owner) => regions[owner]++);
  batch?.records?.names.forEach((name, row) => {
    const bits = batch.records.meanBits[row].toFixed(3);
    console.log(`${name}\t${bits} bits a base\t${regions[record++]} regions`);
  });
}
