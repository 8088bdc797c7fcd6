/** Each matches the end of a path, from the start of a file or directory name. */
const SECRET_PATHS = [
  /\.env(?:[.\-_].*)?|[^/]*\.env|\.envrc|\.dev\.vars/,
  /\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.htpasswd|\.git-credentials/,
  /id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^/.]*)?/,
  /\.?credentials(?:\.(?:json|ya?ml|toml))?|\.?secrets?(?:\.[^/]+)?\.(?:json|ya?ml|toml)/,
  /(?:service[-_]?account|client_secret)[^/]*\.json/,
  /(?:[^/]*\.)?kubeconfig(?:\.(?:json|ya?ml))?|\.docker\/config\.json|\.dockercfg/,
  /[^/]*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate[^/]*)/,
  /\.(?:ssh|aws|gnupg|kube)\/[^]*/,
];
const SECRET_NAME = new RegExp(`(?:^|/)(?:${SECRET_PATHS.map(({ source }) => source).join('|')})$`, 'i');
const TEMPLATE_NAME = /\.(?:example|sample|template|dist)(?:\.(?:json|ya?ml|toml))?$/i;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+[\w+/:-]{8}/;

/** Such files can be linked, but their content never enters the desk. */
export function isSecretPath(path: string): boolean {
  return SECRET_NAME.test(path) && !TEMPLATE_NAME.test(path);
}

export function containsPrivateKey(text: string): boolean {
  return PRIVATE_KEY.test(text);
}
