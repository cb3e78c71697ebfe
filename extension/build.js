// Usage: node build.js OUT.vsix [WHEEL.whl]
const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");
const { zipSync } = require("fflate");
const manifest = require("./package.json");

const CONTENT_TYPES = {
  js: "application/javascript",
  json: "application/json",
  md: "text/markdown",
  svg: "image/svg+xml",
  txt: "text/plain",
  vsixmanifest: "text/xml",
  whl: "application/zip",
};
// A fixed date, so that the same sources give the same bytes.
const ZIP_DATE = new Date(2020, 0, 1);

/** @returns {{code: Uint8Array, notices: string}} the bundle, and the licences of the packages in it */
function bundle() {
  const { outputFiles, metafile } = esbuild.buildSync({
    absWorkingDir: __dirname,
    entryPoints: ["src/extension.js"],
    bundle: true,
    minify: true,
    platform: "node",
    target: "node20",
    external: ["vscode"],
    metafile: true,
    write: false,
  });
  const folders = Object.keys(metafile.inputs).flatMap((file) => file.match(/.*node_modules\/[^/]+/) ?? []);
  const notices = [...new Set(folders)].sort().flatMap((folder) =>
    fs
      .readdirSync(path.join(__dirname, folder))
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => `${path.basename(folder)}\n\n${read(folder, name)}`),
  );
  return { code: outputFiles[0].contents, notices: notices.join("\n\n") };
}

/** @param {...string} parts */
function read(...parts) {
  return fs.readFileSync(path.resolve(__dirname, ...parts));
}

function vsixManifest() {
  const { name, version, publisher, displayName, description, categories, engines, extensionKind } = manifest;
  return `<?xml version="1.0" encoding="utf-8"?>
<PackageManifest Version="2.0.0" xmlns="http://schemas.microsoft.com/developer/vsx-schema/2011">
  <Metadata>
    <Identity Language="en-US" Id="${name}" Version="${version}" Publisher="${publisher}"/>
    <DisplayName>${displayName}</DisplayName>
    <Description xml:space="preserve">${description}</Description>
    <Categories>${categories}</Categories>
    <Properties>
      <Property Id="Microsoft.VisualStudio.Code.Engine" Value="${engines.vscode}"/>
      <Property Id="Microsoft.VisualStudio.Code.ExtensionKind" Value="${extensionKind}"/>
      <Property Id="Microsoft.VisualStudio.Code.ExecutesCode" Value="true"/>
    </Properties>
    <License>extension/LICENSE.txt</License>
  </Metadata>
  <Installation><InstallationTarget Id="Microsoft.VisualStudio.Code"/></Installation>
  <Dependencies/>
  <Assets>
    <Asset Type="Microsoft.VisualStudio.Code.Manifest" Path="extension/package.json" Addressable="true"/>
    <Asset Type="Microsoft.VisualStudio.Services.Content.Details" Path="extension/README.md" Addressable="true"/>
    <Asset Type="Microsoft.VisualStudio.Services.Content.License" Path="extension/LICENSE.txt" Addressable="true"/>
  </Assets>
</PackageManifest>
`;
}

function contentTypes() {
  const defaults = Object.entries(CONTENT_TYPES).map(
    ([ending, type]) => `<Default Extension=".${ending}" ContentType="${type}"/>`,
  );
  return `<?xml version="1.0" encoding="utf-8"?>
<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">${defaults.join("")}</Types>
`;
}

/**
 * @param {string} output
 * @param {string} [wheel] the sidecar, for the one-click install
 */
function writeVsix(output, wheel) {
  const { code, notices } = bundle();
  const media = fs
    .readdirSync(path.join(__dirname, "media"), { recursive: true })
    .filter((name) => path.extname(name))
    .map((name) => `media/${name}`);
  const entries = {
    "extension.vsixmanifest": Buffer.from(vsixManifest()),
    "[Content_Types].xml": Buffer.from(contentTypes()),
    "extension/dist/extension.js": code,
    "extension/LICENSE.txt": read("../LICENSE"),
    "extension/ThirdPartyNotices.txt": Buffer.from(notices),
  };
  for (const name of ["package.json", "README.md", ...media.sort()]) entries[`extension/${name}`] = read(name);
  if (wheel) entries[`extension/wheel/${path.basename(wheel)}`] = fs.readFileSync(wheel);
  fs.mkdirSync(path.dirname(output), { recursive: true });
  fs.writeFileSync(output, zipSync(entries, { mtime: ZIP_DATE }));
}

const [output, wheel] = process.argv.slice(2);
if (!output?.endsWith(".vsix") || (wheel && !fs.existsSync(wheel))) {
  console.error("Usage: node build.js OUT.vsix [WHEEL.whl], where the wheel already exists");
  process.exit(1);
}
writeVsix(output, wheel);
