//! Generates `openapi.yaml` from the routes and the types that they use.

use std::borrow::Cow;
use std::sync::LazyLock;

use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use utoipa::openapi::path::Operation;
use utoipa::openapi::schema::AdditionalProperties;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{Content, InfoBuilder, KnownFormat, Object, ObjectBuilder, OpenApi, Ref, RefOr, Response};
use utoipa::openapi::{Schema, SchemaFormat, Type};
use utoipa::{PartialSchema, ToSchema};

use crate::jobs::{Envelope, Problem, RECOGNITION_FIELDS};
use crate::settings::JobOptions;

/// Get this description of the API
#[utoipa::path(
    get, path = "/openapi.yaml",
    responses((status = 200, description = "OpenAPI 3.1", content_type = "application/yaml")),
)]
pub async fn openapi() -> impl IntoResponse {
    static YAML: LazyLock<String> = LazyLock::new(|| document().to_yaml().expect("the description is plain data"));
    ([(CONTENT_TYPE, "application/yaml")], YAML.as_str())
}

fn document() -> OpenApi {
    let mut api = super::routes().into_openapi();
    api.info = InfoBuilder::new()
        .title("Cartouche")
        .version(env!("CARGO_PKG_VERSION"))
        .description(Some(concat!(
            env!("CARGO_PKG_DESCRIPTION"),
            ". docs/integrating.md describes deliveries and feeds."
        )))
        .build();
    let components = api.components.get_or_insert_default();
    components.add_security_scheme("key", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    for (path, item) in &mut api.paths.paths {
        for operation in [&mut item.get, &mut item.post, &mut item.put, &mut item.delete].into_iter().flatten() {
            complete(path, operation);
        }
    }
    api
}

/// Adds what routes have in common, so that each states only what is its own.
fn complete(path: &str, operation: &mut Operation) {
    let responses = &mut operation.responses.responses;
    if path.starts_with("/v1") {
        operation.security = Some(vec![SecurityRequirement::new("key", [""; 0])]);
        responses.insert("401".into(), Response::new("The key is missing, unknown or revoked").into());
        responses.insert("403".into(), Response::new("The key lacks the scope").into());
        responses.insert("503".into(), Response::new("The database or the storage is unavailable: try again").into());
    }
    if path.contains("{id}") {
        responses.insert("404".into(), Response::new("There is no such job").into());
    }
    for (_, response) in responses.iter_mut().filter(|(status, _)| status.as_str() >= "400") {
        if let RefOr::T(response) = response {
            let problem = Content::new(Some(Ref::from_schema_name(Problem::name())));
            response.content.insert("application/problem+json".into(), problem.into());
        }
    }
    operation.tags = None;
}

/// A request body: the envelope's fields and the job options side by side, as `jobs::Fields` reads them.
fn fields(without: &[&str], required: Option<(&str, RefOr<Schema>)>) -> RefOr<Schema> {
    let mut body = Object::new();
    for part in [Envelope::schema(), JobOptions::schema()] {
        if let RefOr::T(Schema::Object(part)) = part {
            body.properties.extend(part.properties);
        }
    }
    body.properties.retain(|name, _| !without.contains(&name.as_str()));
    if let Some((name, schema)) = required {
        body.properties.insert(name.into(), schema);
        body.required.push(name.into());
    }
    body.additional_properties = Some(Box::new(AdditionalProperties::FreeForm(false)));
    body.into()
}

fn text(format: KnownFormat) -> RefOr<Schema> {
    ObjectBuilder::new().schema_type(Type::String).format(Some(SchemaFormat::KnownFormat(format))).into()
}

macro_rules! schema {
    ($name:ident, $schema:expr) => {
        pub struct $name;

        impl PartialSchema for $name {
            fn schema() -> RefOr<Schema> {
                $schema
            }
        }

        impl ToSchema for $name {
            fn name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
                Envelope::schemas(schemas);
                JobOptions::schemas(schemas);
            }
        }
    };
}

schema!(Binary, text(KnownFormat::Binary));
schema!(UploadSubmission, fields(&["media_url", "live"], Some(("media", Binary::schema()))));
schema!(UrlSubmission, fields(&[], Some(("media_url", text(KnownFormat::Uri)))));
schema!(Recaption, fields(&RECOGNITION_FIELDS, None));
