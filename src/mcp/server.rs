//! Serves MCP over standard input and output, with or without the `initialize` handshake.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
    GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, Prompt, PromptArgument, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource,
    ResourceContents, Role, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::catalog::ToolProfile;
use super::prompts::{self, PromptTemplate};
use super::reply::{build_unknown_name_error, format_error, limit_reply};
use super::resources::{McpResource, RESOURCES};
use super::tool::{McpTool, StateAccess};
use crate::context::{Caller, Context};
use crate::error::{Error, ErrorKind, Result};
use crate::hooks::{CLIENTS, has_conversation_ended};

const SERVER_INSTRUCTIONS: &str = "taskpack indexes this repository's code and stores the findings \
    of earlier sessions. Use the cheapest tool: `show` for known names or line ranges, several per \
    call; `grep` for a known string; `refs` for every use; `map` for an outline; `prepare` with the \
    whole issue if nothing is known. Stop once you have the code, and do not read it again. Call \
    `resume` when you start a task.";
const RESOURCE_MIME_TYPE: &str = "text/markdown";
const CLAUDE_SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";

type McpRequestContext = RequestContext<RoleServer>;
type McpResult<T> = Result<T, ErrorData>;

/// Serves the repository that contains `directory` until standard input closes.
pub fn serve_stdio(directory: PathBuf, caller: Caller, profile: ToolProfile) -> Result<()> {
    // `CLAUDE_SESSION_VARIABLE` becomes stale when the user clears the conversation, so it is
    // removed before any operation can read it.
    let initial_session_id = env::var(CLAUDE_SESSION_VARIABLE).ok();
    // SAFETY: no other thread exists yet.
    unsafe { env::remove_var(CLAUDE_SESSION_VARIABLE) };

    let tools = profile.build_tools().into();
    let server = McpServer { directory, caller, initial_session_id, profile, tools };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(build_connection_error)?;
    let result = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(build_connection_error),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(build_connection_error(cause)),
        }
    });
    // The client has disconnected, so calls that are still running are not awaited.
    runtime.shutdown_background();
    result
}

fn build_connection_error(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::io(Path::new("the MCP connection"))(cause)
}

struct McpServer {
    directory: PathBuf,
    /// The agent and session from the command line, which override the values from the client.
    caller: Caller,
    /// The id of the Claude Code conversation that started the server.
    initial_session_id: Option<String>,
    profile: ToolProfile,
    tools: Arc<[McpTool]>,
}

impl McpServer {
    /// Runs `handler` on a blocking thread with a new [`Context`]. Nothing stays open between
    /// calls, so results are never stale and no lock blocks the command line.
    async fn run_blocking_handler<T: Send + 'static>(
        &self,
        request: &McpRequestContext,
        handler: impl FnOnce(&mut Context) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let directory = self.directory.clone();
        let caller = self.resolve_caller(request);
        let task = tokio::task::spawn_blocking(move || {
            let _span = tracing::info_span!("mcp_request").entered();
            let mut context = Context::open(directory)?;
            context.caller = caller;
            if has_conversation_ended(&context) {
                tracing::debug!("ignoring the session id: its conversation has ended");
                context.caller.session = None;
            }
            handler(&mut context)
        });
        task.await.map_err(|cause| {
            Error::new(ErrorKind::Data, &cause, "please report this bug").with_source(cause)
        })?
    }

    /// Resolves the agent and session from `request`, because clients do not pass their identifying
    /// environment variables to an MCP server.
    fn resolve_caller(&self, request: &McpRequestContext) -> Caller {
        let mut caller = self.caller.clone();
        if caller.agent.is_none()
            && let Some(client_info) = request.client_info()
        {
            let name = client_info.name.to_lowercase().replace("visual studio code", "copilot");
            let client = CLIENTS.iter().find(|client| name.contains(client.name));
            caller.agent = client.map(|client| client.name.to_owned());
        }
        if caller.session.is_none() {
            let thread_id = request.meta.get("threadId").and_then(|id| id.as_str());
            caller.session = thread_id.or(self.initial_session_id.as_deref()).map(str::to_owned);
        }
        caller
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        let capabilities =
            ServerCapabilities::builder().enable_prompts().enable_resources().enable_tools();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("taskpack", env!("CARGO_PKG_VERSION")))
            .with_instructions(SERVER_INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpRequestContext,
    ) -> McpResult<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(to_protocol_tool).collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: McpRequestContext,
    ) -> McpResult<CallToolResponse> {
        let tools = Arc::clone(&self.tools);
        let Some(index) = tools.iter().position(|tool| tool.name == params.name) else {
            let names: Vec<_> = tools.iter().map(|tool| tool.name).collect();
            return Err(to_protocol_error(build_unknown_name_error("tool", &params.name, &names)));
        };
        let arguments = params.arguments.unwrap_or_default();
        let reply = self.run_blocking_handler(&request, move |context| {
            Ok(limit_reply(&tools[index].call_action(arguments, context)?))
        });
        let result = match reply.await {
            Ok(text) if text.is_empty() => {
                CallToolResult::success(vec![ContentBlock::text("Done.")])
            }
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(format_error(&error))]),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpRequestContext,
    ) -> McpResult<ListResourcesResult> {
        Ok(ListResourcesResult::with_all_items(
            RESOURCES.iter().map(to_protocol_resource).collect(),
        ))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        request: McpRequestContext,
    ) -> McpResult<ReadResourceResponse> {
        let Some(resource) = RESOURCES.iter().find(|resource| resource.format_uri() == params.uri)
        else {
            let uris = RESOURCES.each_ref().map(McpResource::format_uri);
            let valid_uris = uris.each_ref().map(String::as_str);
            let error = build_unknown_name_error("resource", &params.uri, &valid_uris);
            return Err(ErrorData::resource_not_found(format_error(&error), None));
        };
        let text = self
            .run_blocking_handler(&request, |context| Ok(limit_reply(&(resource.read)(context)?)));
        let contents = ResourceContents::text(text.await.map_err(to_protocol_error)?, params.uri);
        Ok(ReadResourceResult::new(vec![contents.with_mime_type(RESOURCE_MIME_TYPE)]).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        request: McpRequestContext,
    ) -> McpResult<ListPromptsResult> {
        let profile = self.profile;
        let templates = self
            .run_blocking_handler(&request, move |context| {
                Ok(prompts::list_prompts(profile, context.root()))
            })
            .await;
        // Clients list prompts on connection, so the request must succeed even outside a
        // repository.
        let templates = templates.unwrap_or_else(|error| {
            tracing::debug!(%error, "listing only the built-in prompts");
            prompts::list_builtin_prompts(profile)
        });
        Ok(ListPromptsResult::with_all_items(
            templates.into_iter().map(to_protocol_prompt).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        request: McpRequestContext,
    ) -> McpResult<GetPromptResponse> {
        let profile = self.profile;
        let text = self.run_blocking_handler(&request, move |context| {
            let templates = prompts::list_prompts(profile, context.root());
            let Some(template) = templates.iter().find(|template| template.name == params.name)
            else {
                let names: Vec<_> =
                    templates.iter().map(|template| template.name.as_str()).collect();
                return Err(build_unknown_name_error("prompt", &params.name, &names));
            };
            Ok(limit_reply(&template.render_text(&params.arguments.unwrap_or_default())))
        });
        let message = PromptMessage::new_text(Role::User, text.await.map_err(to_protocol_error)?);
        Ok(GetPromptResult::new(vec![message]).into())
    }
}

fn to_protocol_tool(tool: &McpTool) -> Tool {
    let access = tool.get_max_access();
    let mut annotations =
        ToolAnnotations::new().read_only(access == StateAccess::Read).open_world(false);
    // The protocol ignores this hint for a read-only tool.
    if access != StateAccess::Read {
        annotations = annotations.destructive(access == StateAccess::Erase);
    }
    Tool::new(tool.name, tool.description, tool.build_input_schema()).with_annotations(annotations)
}

fn to_protocol_resource(resource: &McpResource) -> Resource {
    Resource::new(resource.format_uri(), resource.name)
        .with_description(resource.description)
        .with_mime_type(RESOURCE_MIME_TYPE)
}

fn to_protocol_prompt(template: PromptTemplate) -> Prompt {
    let arguments = template.parameter.map(|parameter| {
        let argument = PromptArgument::new(parameter.name).with_description(parameter.description);
        vec![argument.with_required(false)]
    });
    Prompt::new(template.name, Some(template.description), arguments)
}

fn to_protocol_error(error: Error) -> ErrorData {
    match error.kind {
        ErrorKind::Usage => ErrorData::invalid_params(format_error(&error), None),
        _ => ErrorData::internal_error(format_error(&error), None),
    }
}
